/* Assembler macros that the DSP kernels share. */
#include "arm/function.h"

#ifdef __ASSEMBLER__
/* clang-format off */
.macro save_registers
    save r4, r5, r6, r7, r8, r9, r10, r11, lr
.endm

.macro return locals
    begin_return \locals
    end_return r4, r5, r6, r7, r8, r9, r10, r11
.endm

/* Jumps into an unrolled loop. With branch target identification, BX would need a landing pad at every step. */
.macro jump register
#ifdef __ARM_FEATURE_BTI_DEFAULT
    mov pc, \register
#else
    bx \register
#endif
.endm

/* The forms of `requantize`, cheapest first. */
.equ TWO_MULTIPLIES, 0   /* a 1 in the divisor's low byte makes negative halves round down */
.equ ROUNDS_NEGATIVES, 1 /* that byte is a left shift between the roundings, and negative values then lose 1 */
.equ SHIFTS_LEFT, 2      /* also, the divisor's second byte is a left shift before both roundings */

/* Scales a sum to an int8 with TFLM's two roundings. SMMLAR multiplies by a fraction of 2^32, rounds and adds.
   `multiplier` holds the scale's mantissa less 1 as such a fraction, and `divisor` holds 2^(32 - right shift). */
.macro requantize rounding, sum, multiplier, divisor, zero_point, saturate=ssat
    multiply \rounding, \sum, \multiplier, \divisor
    nudge \rounding, \sum, \divisor
    smmlar \sum, \sum, \divisor, \zero_point
    \saturate \sum, #8, \sum
.endm

/* The first two stages of that. A core that issues in pairs is fastest if the stages of several sums take turns. */
.macro multiply rounding, sum, multiplier, divisor
    .if \rounding == SHIFTS_LEFT
    ror \divisor, \divisor, #8
    lsl \sum, \sum, \divisor
    ror \divisor, \divisor, #24
    .endif
    smmlar \sum, \sum, \multiplier, \sum
.endm

.macro nudge rounding, sum, divisor
    .if \rounding != TWO_MULTIPLIES
    lsl \sum, \sum, \divisor
    add \sum, \sum, \sum, asr #31
    .endif
.endm

/* Paired weights are 256 * high + low, so the high filter's sum still holds the low filter's. */
.macro separate high, low
    sub \high, \high, \low
    asr \high, \high, #8
.endm
/* clang-format on */
#endif
