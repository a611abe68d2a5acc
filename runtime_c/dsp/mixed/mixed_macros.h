/* Assembler macros that turn the sums of a mixed layer into outputs. A kernel sets ROUNDING, LIMITS, SIZE, the bytes
   in an output, and UNSIGNED, if its 8-bit values and outputs are uint8. */
#include "dsp/macros.h"

#ifdef __ASSEMBLER__
/* clang-format off */
/* ROUNDING is one of the forms of `requantize`, for 8-bit outputs only, or one of these. */
.equ ANY_SCALE, 3   /* the divisor's bytes are a right and a left shift, and bit 31 is set if the right one is not 0 */
.equ ROUNDS_ONCE, 4 /* the divisor is a right shift of at least 1 */
.equ UNSCALED, 5    /* the outputs are the int32 sums */

/* LIMITS is one of these. */
.equ SATURATES, 0
.equ RECTIFIES, 1 /* to 0, with int16 outputs */
.equ CLAMPS, 2

/* `multiplier` holds the scale's mantissa less 1, as a fraction of 2^32. ADC rounds by the last bit shifted out. */
.macro scale sum, multiplier, divisor, zero_point
    .if ROUNDING < ANY_SCALE && UNSIGNED
    requantize ROUNDING, \sum, \multiplier, \divisor, \zero_point, usat
    .elseif ROUNDING < ANY_SCALE
    requantize ROUNDING, \sum, \multiplier, \divisor, \zero_point
    .elseif ROUNDING != UNSCALED
    .if ROUNDING == ANY_SCALE
    ror \divisor, \divisor, #8
    lsl \sum, \sum, \divisor
    ror \divisor, \divisor, #24
    smmlar \sum, \sum, \multiplier, \sum
    tst \sum, \divisor
    it mi
    submi \sum, #1
    cmn \sum, #0 /* clears the carry, which a shift by 0 leaves alone */
    .else
    smmla \sum, \sum, \multiplier, \sum
    .endif
    asrs \sum, \sum, \divisor
    adc \sum, \sum, \zero_point
    .if LIMITS == RECTIFIES
    usat \sum, #15, \sum
    .elseif LIMITS == SATURATES && UNSIGNED
    usat \sum, #8, \sum
    .elseif LIMITS == SATURATES
    ssat \sum, #8 * SIZE, \sum
    .endif
    .endif
.endm

.macro clamp sum, low, high
    cmp \sum, \low
    it lt
    movlt \sum, \low
    cmp \sum, \high
    it gt
    movgt \sum, \high
.endm

.macro store sum, base, channel
    .if SIZE == 1
    strb \sum, [\base, #\channel]
    .elseif SIZE == 2
    strh \sum, [\base, #2 * \channel]
    .else
    str \sum, [\base, #4 * \channel]
    .endif
.endm

/* Leaves bytes 0 and 2 of `even` in its halves, and bytes 1 and 3 in those of `odd`. */
.macro widen even, odd
    .if UNSIGNED
    uxtb16 \odd, \even, ror #8
    uxtb16 \even, \even
    .else
    sxtb16 \odd, \even, ror #8
    sxtb16 \even, \even
    .endif
.endm
/* clang-format on */
#endif
