/* Computes one output pixel of a depthwise convolution, four channels by two taps at a time. A last block of
   channels that would be short overlaps the one before instead.

   Arguments: r0 the layer's parameters    r1 a table with the address of each tap's input pixel    r2 the output

   Data: a block of the filters holds four int32 biases, a word of weights for any odd first tap, two words for each
   further pair of taps, and four multipliers with their divisors.

   Registers: r0 filters    r1 taps    r2 channel    r8 to r11 sums    r12 the taps' end */
#include "dsp/macros.h"

    .equ ODD, $odd /* the number of taps is odd */
    .equ ROUNDING, $rounding

    /* The stack frame. */
    .equ TAPS, 0
    .equ OUTPUT, 4
    .equ ZERO_POINT, 8
    .equ LAST, 12
    .equ FRAME, 20

/* Loads four channels of a pixel. They are not aligned unless the number of channels is a multiple of 4, so under
   -mno-unaligned-access it takes them byte by byte, and overwrites `pixel`, `spare` and lr. */
.macro load_channels values, pixel, spare
#if defined(__ARM_ARCH_PROFILE) && !defined(__ARM_FEATURE_UNALIGNED)
    add \pixel, r2
    ldrb \spare, [\pixel, #3]
    ldrb lr, [\pixel, #2]
    orr \spare, lr, \spare, lsl #8
    ldrb lr, [\pixel, #1]
    orr \spare, lr, \spare, lsl #8
    ldrb lr, [\pixel]
    orr \values, lr, \spare, lsl #8
#else
    ldr \values, [\pixel, r2]
#endif
.endm

/* Both registers hold two channels of one tap, and then the same two of the other. */
.macro two_channels first, second, values, weights
    sxtb16 r7, \values
    sxtb16 lr, \weights
    smlad \first, r7, lr, \first
    sxtb16 r7, \values, ror #8
    sxtb16 lr, \weights, ror #8
    smlad \second, r7, lr, \second
.endm

.macro store_two first, second
    ldr r5, [r0], #4
    ldr r6, [r0], #4
    ldr r7, [r0], #4
    ldr lr, [r0], #4
    requantize ROUNDING, \first, r5, r6, r4
    requantize ROUNDING, \second, r7, lr, r4
.endm

begin_function $kernel
    save_registers
    ldm r0, {r3-r6}
    mov r0, r4
    subs r4, r5, #4
    add r12, r1, r6, lsl #2
    push {r1-r5}
    stack_grew 20
    movs r2, #0

.Lblock:
    ldm r0!, {r8-r11}
    .if ODD
    ldr r3, [r1], #4
    ldr r5, [r0], #4
    load_channels r3, r3, r7
    sxtb16 r7, r3
    sxtb16 lr, r5
    smlabb r8, r7, lr, r8
    smlatt r10, r7, lr, r10
    sxtb16 r7, r3, ror #8
    sxtb16 lr, r5, ror #8
    smlabb r9, r7, lr, r9
    smlatt r11, r7, lr, r11
    cmp r1, r12
    beq .Lstore
    .endif
.Ltaps:
    ldr r3, [r1], #4
    ldr r4, [r1], #4
    ldr r5, [r0], #4
    ldr r6, [r0], #4
    load_channels r7, r3, r7
    load_channels r4, r4, r3
    pkhbt r3, r7, r4, lsl #16
    pkhtb r4, r4, r7, asr #16
    two_channels r8, r9, r3, r5
    two_channels r10, r11, r4, r6
    cmp r1, r12
    bne .Ltaps

.Lstore:
    ldr r1, [sp, #LAST]
    ldr r3, [sp, #OUTPUT]
    ldr r4, [sp, #ZERO_POINT]
    store_two r8, r9
    store_two r10, r11
    add r3, r2
    strb r8, [r3]
    strb r9, [r3, #1]
    strb r10, [r3, #2]
    strb r11, [r3, #3]
    adds r2, #4
    subs r3, r2, r1
    ldr r1, [sp, #TAPS]
    bls .Lblock
    subs r2, r3
    cmp r3, #4
    blo .Lblock
    return FRAME
end_function $kernel
