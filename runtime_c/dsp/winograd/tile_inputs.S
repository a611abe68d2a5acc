/* Transforms a 4x4 patch of the input into its 16 Winograd terms. A line (a, b, c, d) gives the terms (a - c, b + c,
   c - b, b - d): first down the columns, then along the rows.

   Arguments: r0 the address of each of the patch's rows    r1 the number of channels    r2 the terms

   Data: a row is four pixels of int8 channels. The terms are words of two int16 channels, by pair of channels and
   term. They go to every other word, since the words between belong to a second patch.

   Registers: r0, r1 two rows    r3 channels    r4 to r7   a to d of two channels
              r2 terms           lr r0's end    r8 to r11  a to d of the other two */
#include "dsp/macros.h"

    .equ TERM, 8
    .equ PAIR, 16 * TERM

/* The bytes of `even` plus or minus those of `other`. */
.macro combine adds, even, odd, other
    sxtb16 \odd, \even, ror #8
    sxtb16 \even, \even
    .if \adds
    sxtab16 \odd, \odd, \other, ror #8
    sxtab16 \even, \even, \other
    .else
    sxtb16 r12, \other, ror #8
    ssub16 \odd, \odd, r12
    sxtb16 r12, \other
    ssub16 \even, \even, r12
    .endif
.endm

.macro term instruction, left, right, offset
    \instruction r12, \left, \right
    str r12, [r2, #\offset]
.endm

.macro last_terms offset, b, c, d
    term sadd16, \b, \c, \offset+TERM
    term ssub16, \c, \b, \offset+2*TERM
    term ssub16, \b, \d, \offset+3*TERM
.endm

.macro row_of_terms index, adds, first, second
    ldr r4, [sp]
    ldr r2, [sp, #4]
    ldr r0, [r4, #4 * \first]
    ldr r1, [r4, #4 * \second]
    adds r2, #4 * TERM * \index
    add lr, r0, r3
1:  add r7, r3, r3, lsl #1
    ldr r9, [r1, r7]
    ldr r10, [r1, r3]
    ldr r8, [r1, r3, lsl #1]
    ldr r7, [r0, r7]
    ldr r5, [r0, r3]
    ldr r6, [r0, r3, lsl #1]
    ldr r4, [r0], #4
    combine \adds, r7, r11, r9
    combine \adds, r5, r9, r10
    combine \adds, r6, r10, r8
    last_terms 0, r5, r6, r7
    last_terms PAIR, r9, r10, r11
    ldr r5, [r1], #4
    combine \adds, r4, r8, r5
    term ssub16, r4, r6, 0
    term ssub16, r8, r10, PAIR
    add r2, #2 * PAIR
    cmp r0, lr
    bne 1b
.endm

begin_function mcucc_dsp_tile_inputs
    save r0, r2, r4, r5, r6, r7, r8, r9, r10, r11, lr
    mov r3, r1
    row_of_terms 0, 0, 0, 2
    row_of_terms 1, 1, 1, 2
    row_of_terms 2, 0, 2, 1
    row_of_terms 3, 0, 1, 3
    return 8
end_function mcucc_dsp_tile_inputs
