/* Multiplies the Winograd terms of four filters with those of each pair of tiles, and stores the tiles' int8
   outputs. A step takes two channels of one term, and is 16 multiply-accumulates in 16 cycles. Then a line of sums
   (a, b, c, d) gives twice the outputs, (2a + b + c, b - c - 2d): along the rows, and then down.

   Arguments: r0 the work (see tiles.h)    r1 each filter's bias, multiplier and divisor    r2 the first output channel

   Data: the terms are as tile_filters.S and tile_inputs.S leave them. The 128 sums go by term, tile and filter.

   Registers: r0 input terms     r2, r3 inputs     r6 to r9          the first tile's sums
              r1 filter terms    r4, r5 weights    r10 to r12, lr    the second's

   A Cortex-M7 starts a load with each SMLAD, so a step takes 8 cycles. For that, a step leaves its last two SMLADs to
   the next, where they run while the first loads arrive. */
#include "dsp/macros.h"

    .equ STEPS, $channels / 2
    .equ UNROLLED, 16
    .equ STAGGERED, $dual_issue
    .equ INPUT_TERM, 8
    .equ FILTER_TERM, 16
    .equ SUMS_TERM, 32

    /* The stack frame. */
    .equ SCALING, 0
    .equ CHANNEL, 4
    .equ FILTER_TERMS, 8
    .equ INPUT_TERMS, 12
    .equ SUMS, 16
    .equ TILE, 20
    .equ TILES_END, 24
    .equ ZERO_POINT, 28
    .equ SUMS_END, 32
    .equ CURSOR, 36
    .equ INPUTS_END, 40
    .equ FRAME, 44

.macro product sum, inputs, weights, starts
    .if \starts
    smuad \sum, \inputs, \weights
    .else
    smlad \sum, \inputs, \weights, \sum
    .endif
.endm

.macro filter first_sum, second_sum, weights, starts
    product \first_sum, r2, \weights, \starts
    product \second_sum, r3, \weights, \starts
.endm

.macro staggered_step index, starts
    ldr r4, [r1, #16 * FILTER_TERM * \index]
    .if !\starts
    smlad r9, r2, r5, r9
    .endif
    ldr r2, [r0, #16 * INPUT_TERM * \index]
    .if !\starts
    smlad lr, r3, r5, lr
    .endif
    ldr r3, [r0, #16 * INPUT_TERM * \index + 4]
    .if \starts
    mov r9, #0
    mov lr, #0
    .endif
    product r6, r2, r4, \starts
    ldr r5, [r1, #16 * FILTER_TERM * \index + 4]
    product r10, r3, r4, \starts
    ldr r4, [r1, #16 * FILTER_TERM * \index + 8]
    filter r7, r11, r5, \starts
    ldr r5, [r1, #16 * FILTER_TERM * \index + 12]
    filter r8, r12, r4, \starts
.endm

.macro step index, starts
    .if STAGGERED
    staggered_step \index, \starts
    .exitm
    .endif
    ldr r2, [r0, #16 * INPUT_TERM * \index]
    ldr r3, [r0, #16 * INPUT_TERM * \index + 4]
    ldr r4, [r1, #16 * FILTER_TERM * \index]
    ldr r5, [r1, #16 * FILTER_TERM * \index + 4]
    filter r6, r10, r4, \starts
    filter r7, r11, r5, \starts
    ldr r4, [r1, #16 * FILTER_TERM * \index + 8]
    ldr r5, [r1, #16 * FILTER_TERM * \index + 12]
    filter r8, r12, r4, \starts
    filter r9, lr, r5, \starts
.endm

/* From the line (a, b, c, d), to a and d. */
.macro outputs a, b, c, d
    add \a, \b, \a, lsl #1
    add \a, \c
    sub \d, \b, \d, lsl #1
    sub \d, \c
.endm

.macro load_row row, a, b, c, d
    ldr \a, [r0, #SUMS_TERM * (4 * \row)]
    ldr \b, [r0, #SUMS_TERM * (4 * \row + 1)]
    ldr \c, [r0, #SUMS_TERM * (4 * \row + 2)]
    ldr \d, [r0, #SUMS_TERM * (4 * \row + 3)]
.endm

.macro finish sums:vararg
    .irp sum, \sums
    add \sum, r6, \sum, asr #2
    multiply TWO_MULTIPLIES, \sum, r7, r8
    .endr
    .irp sum, \sums
    smmlar \sum, \sum, r8, r9
    .endr
    .irp sum, \sums
    ssat \sum, #8, \sum
    .endr
.endm

begin_function $kernel
    save_registers
    ldm r0, {r3-r8}
    add r9, r5, #16 * SUMS_TERM
    sub sp, #FRAME - CURSOR
    stack_grew (FRAME - CURSOR)
    push {r1-r9}
    stack_grew 36

.Lpair:
    ldr r0, [sp, #INPUT_TERMS]
    ldr r1, [sp, #FILTER_TERMS]
    ldr r2, [sp, #SUMS]
.Lterm:
    str r2, [sp, #CURSOR]
    step 0, 1
    .if STEPS <= UNROLLED
    .set index, 1
    .rept STEPS - 1
    step index, 0
    .set index, index + 1
    .endr
    adds r0, #INPUT_TERM
    adds r1, #FILTER_TERM
    .else
    .equ SKIPPED, UNROLLED - (STEPS - 1) % UNROLLED
    add r4, r0, #16 * INPUT_TERM * STEPS
    str r4, [sp, #INPUTS_END]
    sub r0, #16 * INPUT_TERM * (SKIPPED - 1)
    sub r1, #16 * FILTER_TERM * (SKIPPED - 1)
    b .Lentry
.Lpass:
    .set index, 0
    .rept UNROLLED
    .if index == SKIPPED
.Lentry:
    .endif
    step index, 0
    .set index, index + 1
    .endr
    ldr r4, [sp, #INPUTS_END]
    add r0, #16 * INPUT_TERM * UNROLLED
    add r1, #16 * FILTER_TERM * UNROLLED
    cmp r0, r4
    bne .Lpass
    sub r0, #16 * INPUT_TERM * STEPS
    sub r1, #16 * FILTER_TERM * STEPS
    adds r0, #INPUT_TERM
    adds r1, #FILTER_TERM
    .endif
    .if STAGGERED
    filter r9, lr, r5, 0
    .endif
    ldr r3, [sp, #SUMS_END]
    ldr r2, [sp, #CURSOR]
    stm r2!, {r6-r12, lr}
    cmp r2, r3
    bne .Lterm
    add r0, #16 * INPUT_TERM * (STEPS - 1)
    str r0, [sp, #INPUT_TERMS]

    ldr r0, [sp, #SUMS]
.Ltile:
    ldr r2, [sp, #TILE]
    ldr r3, [sp, #CHANNEL]
    ldr r1, [sp, #SCALING]
    ldr r10, [r2], #4
    ldr r11, [r2], #4
    ldr r12, [r2], #4
    str r2, [sp, #TILE]
    add r10, r3
    add r3, r0, #16
    str r3, [sp, #CURSOR]
.Lfilter:
    load_row 1, r2, r3, r4, r5
    load_row 2, r6, r7, r8, r9
    outputs r2, r3, r4, r5
    outputs r6, r7, r8, r9
    subs r4, r2, r6
    add r2, r6
    add r3, r5, r9
    sub r5, r9
    load_row 0, r6, r7, r8, r9
    outputs r6, r7, r8, r9
    add r2, r2, r6, lsl #1
    add r3, r3, r9, lsl #1
    load_row 3, r6, r7, r8, r9
    outputs r6, r7, r8, r9
    sub r4, r4, r6, lsl #1
    sub r5, r5, r9, lsl #1
    ldr r6, [r1], #4
    ldr r7, [r1], #4
    ldr r8, [r1], #4
    ldr r9, [sp, #ZERO_POINT]
    ldr lr, [sp, #CURSOR]
    finish r5, r4, r3, r2
    add r6, r10, r12 /* Backwards, so that an output which does not exist is overwritten. */
    strb r5, [r6, r11]
    strb r4, [r6]
    strb r3, [r10, r11]
    strb r2, [r10], #1
    adds r0, #4
    cmp r0, lr
    bne .Lfilter
    ldr r2, [sp, #SUMS]
    ldr r3, [sp, #TILE]
    ldr r4, [sp, #TILES_END]
    adds r2, #SUMS_TERM
    cmp r0, r2
    bne .Ltile
    cmp r3, r4
    bne .Lpair
    return FRAME
end_function $kernel
