/* Transforms four 3x3 filters into their 16 Winograd terms each. A line (a, b, c) gives the terms (a, a + b + c, a -
   b + c, c): first down the columns, then along the rows.

   Arguments: r0 the weights    r1 a quarter of the number of input channels    r2 the terms

   Data: four channels of one filter are nine words, each with two taps of one pair of channels. The fifth word is
   shared between the two pairs. The terms are words of two int16 channels, by pair of channels, term and filter.

   Registers: r0 weights    r1 terms    r2 to r4 the top row    r5 to r7 the bottom row    r8 to r10 the middle row */
#include "dsp/macros.h"

    .equ TERM, 16
    .equ PAIR, 16 * TERM

.macro unpack even, odd
    sxtb16 \odd, \even, ror #8
    sxtb16 \even, \even
.endm

/* Leaves a, b and c as they were. */
.macro row offset, a, b, c
    str \a, [r1, #\offset]
    str \c, [r1, #\offset + 3 * TERM]
    sadd16 r11, \a, \c
    sadd16 r12, r11, \b
    ssub16 r11, r11, \b
    str r12, [r1, #\offset + TERM]
    str r11, [r1, #\offset + 2 * TERM]
.endm

/* The outer rows become their sum plus and minus the middle row. */
.macro column top, middle, bottom
    sadd16 \bottom, \top, \bottom
    sadd16 \top, \bottom, \middle
    ssub16 \bottom, \bottom, \middle
.endm

.macro pair_of_channels offset
    unpack r2, r3
    unpack r4, r5
    unpack r6, r7
    unpack r8, r9
    row \offset, r2, r3, r4
    row \offset+12*TERM, r5, r6, r7
    column r2, r8, r5
    column r3, r9, r6
    column r4, r10, r7
    row \offset+4*TERM, r2, r3, r4
    row \offset+8*TERM, r5, r6, r7
.endm

begin_function mcucc_dsp_tile_filters
    save_registers
    add r1, r1, r1, lsl #3
    add lr, r0, r1, lsl #4
    mov r1, r2
.Lquad:
    add r2, r0, #4 * 36
    push {r2}
    stack_grew 4
.Lfilter:
    ldm r0!, {r2, r4, r6, r8, r10}
    sxtb16 r10, r10
    pair_of_channels 0
    ldr r10, [r0, #-4]
    ldr r2, [r0], #4
    ldr r4, [r0], #4
    ldr r6, [r0], #4
    ldr r8, [r0], #4
    sxtb16 r10, r10, ror #8
    pair_of_channels PAIR
    ldr r2, [sp]
    adds r1, #4
    cmp r0, r2
    bne .Lfilter
    add sp, #4
    stack_grew -4
    add r1, #2 * PAIR - TERM
    cmp r0, lr
    bne .Lquad
    return 0
end_function mcucc_dsp_tile_filters
