/* Computes one output pixel of a mixed depthwise convolution, four channels at a time. A last block of channels that
   would be short overlaps the one before instead.

   Arguments: r0 the matrix    r1 the address of each tap's pixel    r2 the output    stack  an offset to each address

   Data: values and outputs both have SIZE bytes. A block of the matrix holds four int32 biases, a word of four int8
   weights for each tap, and four multipliers with their divisors. If all channels share those, they come once, before
   the blocks. With int16 values, a word's channels are in the order 0, 2, 1, 3.

   Registers: r0 weights    r2 the channel's offset      r4, r5 values     r8 to r11 sums
              r1 taps       lr the same, plus a word     r6, r7 weights    r12 the weights' offset, in both halves */
#include "dsp/mixed/mixed_macros.h"

    .equ TAPS, $taps
    .equ UNROLLED, $unrolled
    .equ ALIGNED, $aligned /* each block of channels starts at a multiple of 4 bytes */
    .equ SHARED_SCALE, $shared_scale
    .equ ROUNDING, $rounding
    .equ LIMITS, $limits
    .equ SIZE, $size
    .equ UNSIGNED, $unsigned

    /* The stack frame. */
    .equ TABLE, 0
    .equ OUTPUT, 4 /* less the first offset */
    .equ TABLE_END, 8
    .equ LAST_OFFSET, 12
    .equ ZERO_POINT, 16
    .equ LOW, 20
    .equ HIGH, 24
    .equ MULTIPLIER, 28
    .equ DIVISOR, 32
    .equ FRAME, 36

.macro load_word values, offset
#if defined(__ARM_ARCH_PROFILE) && !defined(__ARM_FEATURE_UNALIGNED)
    .if !ALIGNED
    add r3, \offset
    ldrb \values, [r3]
    .irp byte, 1, 2, 3
    ldrb r7, [r3, #\byte]
    orr \values, \values, r7, lsl #8 * \byte
    .endr
    sub r3, \offset
    .exitm
    .endif
#endif
    ldr \values, [r3, \offset]
.endm

.macro tap
    ldr r3, [r1], #4
    ldr r6, [r0], #4
    load_word r4, r2
    .if SIZE == 2
    load_word r5, lr
    .else
    widen r4, r5
    .endif
    sxtab16 r7, r12, r6, ror #8
    sxtab16 r6, r12, r6
    smlabb r8, r4, r6, r8
    smlatt r11, r5, r7, r11
    .if SIZE == 2
    smlatt r9, r4, r6, r9
    smlabb r10, r5, r7, r10
    .else
    smlabb r9, r5, r7, r9
    smlatt r10, r4, r6, r10
    .endif
.endm

.macro store_channel channel, sum
    .if !SHARED_SCALE
    ldr r4, [r0], #4
    ldr r5, [r0], #4
    .endif
    scale \sum, r4, r5, r6
    .if LIMITS == CLAMPS
    clamp \sum, r7, lr
    .endif
    store \sum, r3, \channel
.endm

begin_function $kernel
    save_registers
    ldm r0, {r4-r9}
    mov r0, r8
    pkhbt r12, r9, r9, lsl #16
    .if SHARED_SCALE
    ldm r0!, {r8, r9}
    .endif
    ldr r10, [sp, #stack_bytes]
    sub r2, r10
    addw r3, r1, #4 * TAPS
    add r4, r10
    subs r4, #4 * SIZE
    push {r1-r9}
    stack_grew FRAME
    mov r2, r10

.Lblock:
    ldm r0!, {r8-r11}
    .if SIZE == 2
    add lr, r2, #4
    .endif
    .rept TAPS % UNROLLED
    tap
    .endr
.Ltaps:
    .rept UNROLLED
    tap
    .endr
    .if TAPS >= 2 * UNROLLED
    ldr r3, [sp, #TABLE_END]
    cmp r1, r3
    bne .Ltaps
    .endif

    ldr r3, [sp, #OUTPUT]
    ldr r6, [sp, #ZERO_POINT]
    .if LIMITS == CLAMPS
    ldr r7, [sp, #LOW]
    ldr lr, [sp, #HIGH]
    .endif
    .if SHARED_SCALE
    ldr r4, [sp, #MULTIPLIER]
    ldr r5, [sp, #DIVISOR]
    .endif
    add r3, r2
    store_channel 0, r8
    store_channel 1, r9
    store_channel 2, r10
    store_channel 3, r11
    ldr r3, [sp, #LAST_OFFSET]
    ldr r1, [sp, #TABLE]
    adds r2, #4 * SIZE
    subs r3, r2, r3
    ble .Lblock
    subs r2, r3
    cmp r3, #4 * SIZE
    blo .Lblock
    return FRAME
end_function $kernel
