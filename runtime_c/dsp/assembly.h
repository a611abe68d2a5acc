/* What the assembly kernels share. */

#ifdef __ASSEMBLER__
/* clang-format off */
    .syntax unified
    .thumb

/* In a section of its own, which the linker can drop. */
.macro function name
    .section .text.\name, "ax", %progbits
    .p2align 2
    .global \name
    .type \name, %function
    .thumb_func
\name:
.endm

.macro end_function name
    .size \name, . - \name
.endm

/* A sum to an int8, with TFLM's two roundings. `multiplier` holds the fraction less 1, and `divisor` 2^(32 - shift).
   Care 0, quick:      a 1 in the divisor's low byte rounds negative halves down.
   Care 1, careful:    that byte is a left shift between the roundings, and negative values lose 1.
   Care 2, amplifying: also, its second byte is a left shift before them. */
.macro requantize care, sum, multiplier, divisor, zero_point
    .if \care == 2
    ror \divisor, \divisor, #8
    lsl \sum, \sum, \divisor
    ror \divisor, \divisor, #24
    .endif
    smmlar \sum, \sum, \multiplier, \sum
    .if \care
    lsl \sum, \sum, \divisor
    add \sum, \sum, \sum, asr #31
    .endif
    smmlar \sum, \sum, \divisor, \zero_point
    ssat \sum, #8, \sum
.endm

/* Paired weights are 256 * high + low, so the high filter's sum still holds the low filter's. */
.macro separate high, low
    sub \high, \high, \low
    asr \high, \high, #8
.endm
/* clang-format on */
#endif
