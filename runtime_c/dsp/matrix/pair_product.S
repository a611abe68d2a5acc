/* Multiplies every filter of a layer with pairs of windows, and stores the int8 results. It works on four filters by
   two pixels. A step takes two values of each pixel, and is 16 multiply-accumulates in 15 cycles.

   Arguments: r0     the matrix        r2  the left pixels' outputs     stack  the number of pairs,
              r1     the windows       r3  the right pixels' outputs           and any outputs to skip

   Data: a word of the windows holds two int16 values, and the words of the left and the right pixel alternate. A
   block of the matrix holds four int32 biases, two words of weights for each step, and four multipliers with their
   divisors. A halfword of weights holds two filters.

   Registers: r0 windows    r2, r3 values     r6, r8, r10, r12  the left pixel's sums
              r1 weights    r4, r5 weights    r7, r9, r11, lr   the right pixel's

   In the loop, r0 and r1 point to the last word that was read, so that the last load of a pass can move them on.

   A Cortex-M7 starts an SMLAD in each cycle, and a load or an unpacking with it, so a step takes 8. For that, a step
   leaves its last two SMLADs to the next, where they run while the first loads arrive. */
#include "dsp/macros.h"

    .equ PAIRED, $paired
    .equ ROUNDING, $rounding
    .equ WIDTH, $width /* the channels that a block stores */
    .equ STEPS, $steps /* or 0 for a loop that takes any number */
    .equ UNROLLED, $unrolled
    .equ SKIPS, $skips /* the matrix has only some of the layer's filters */
    .equ STAGGERED, $dual_issue && PAIRED /* unpaired weights leave no register for it */

    /* From the last weight of one block to the biases and the first weight of the next. */
    .equ BIASES, 36
    .equ WEIGHTS, 52

    /* The stack frame. */
    .equ WINDOWS, 0
    .equ LEFT, 4
    .equ RIGHT, 8
    .equ ZERO_POINT, 12
    .equ BLOCKS, 16
    .equ LAST, 20
    .equ OVERLAP, 24
    .equ ADVANCE, 28
    .equ WINDOWS_END, 32
    .equ ENTRY_OFFSET, 36
    .equ ENTRY, 40
    .equ FRAME, 44

.macro load register, base, offset, moves
    .if \moves
    ldr \register, [\base, #\offset]!
    .else
    ldr \register, [\base, #\offset]
    .endif
.endm

/* Only the right pixel's sum starts as the bias; the first step gives it to the left one too. */
.macro filter left, right, weights, first
    .if \first
    smlad \left, r2, \weights, \right
    .else
    smlad \left, r2, \weights, \left
    .endif
    smlad \right, r3, \weights, \right
.endm

.macro two_filters low_left, low_right, high_left, high_right, weights, first
    .if PAIRED
    filter \high_left, \high_right, \weights, \first
    .else
    sxtb16 r5, \weights, ror #8
    filter \high_left, \high_right, r5, \first
    .endif
    sxtb16 \weights, \weights
    filter \low_left, \low_right, \weights, \first
.endm

.macro staggered_step values, weights, first, last
    ldr r4, [r1, #\weights]
    .if !\first
    smlad r10, r2, r5, r10
    .endif
    ldr r2, [r0, #\values]
    .if !\first
    smlad r11, r3, r5, r11
    .endif
    load r3, r0, (\values+4), \last
    .if \first
    smlad r8, r2, r4, r9
    .else
    smlad r8, r2, r4, r8
    .endif
    load r5, r1, (\weights+4), \last
    smlad r9, r3, r4, r9
    sxtb16 r4, r4
    filter r12, lr, r5, \first
    sxtb16 r5, r5
    .if \first
    mov r10, r11
    .endif
    filter r6, r7, r4, \first
.endm

.macro step values, weights, first, last
    .if STAGGERED
    staggered_step \values, \weights, \first, \last
    .exitm
    .endif
    ldr r4, [r1, #\weights]
    .if PAIRED
    load r5, r1, (\weights+4), \last
    .endif
    ldr r2, [r0, #\values]
    load r3, r0, (\values+4), \last
    two_filters r6, r7, r8, r9, r4, \first
    .if PAIRED
    two_filters r10, r11, r12, lr, r5, \first
    .else
    load r4, r1, (\weights+4), \last
    two_filters r10, r11, r12, lr, r4, \first
    .endif
.endm

.macro steps count, values, weights
    .set index, 0
    .rept \count
    step (\values+8*index), (\weights+8*index), 0, (index==\count-1)
    .set index, index + 1
    .endr
.endm

.macro first_step values
    ldr r0, [sp, #WINDOWS]
    ldr r7, [r1, #BIASES]
    ldr r9, [r1, #BIASES + 4]
    ldr r11, [r1, #BIASES + 8]
    ldr lr, [r1, #BIASES + 12]
    step \values, WEIGHTS, 1, (STEPS==1)
.endm

.macro store channel, sum, pointer
    .if \channel < WIDTH
    strb \sum, [\pointer, #\channel]
    .elseif \channel == WIDTH
    strb \sum, [\pointer, #\channel]!
    .endif
.endm

.macro store_channel channel, left, right, multiplier, divisor
    .if \channel <= WIDTH
    requantize ROUNDING, \left, \multiplier, \divisor, r3
    requantize ROUNDING, \right, \multiplier, \divisor, r3
    .endif
    store \channel, \left, r0
    store \channel, \right, r2
.endm

/* Scales a channel, while it saturates and stores the one before and loads the scale of the next. */
.macro staggered_channel channel, left, right, last_left, last_right
    multiply ROUNDING, \left, r4, r5
    ssat \last_left, #8, \last_left
    multiply ROUNDING, \right, r4, r5
    .if \channel < 4
    ldr r4, [r1, #8 * \channel + 4]
    .endif
    nudge ROUNDING, \left, r5
    ssat \last_right, #8, \last_right
    nudge ROUNDING, \right, r5
    smmlar \left, \left, r5, r3
    store (\channel-1), \last_left, r0
    smmlar \right, \right, r5, r3
    .if \channel < 4
    ldr r5, [r1, #8 * \channel + 8]
    .endif
    store (\channel-1), \last_right, r2
.endm

.macro staggered_store_block
    ldr r4, [r1, #4]
    smlad r10, r2, r5, r10
    sub r8, r6
    smlad r11, r3, r5, r11
    ldr r5, [r1, #8]
    sub r9, r7
    multiply ROUNDING, r6, r4, r5
    ldr r3, [sp, #ZERO_POINT]
    multiply ROUNDING, r7, r4, r5
    ldr r4, [r1, #12]
    asr r8, r8, #8
    sub r12, r10
    nudge ROUNDING, r6, r5
    nudge ROUNDING, r7, r5
    smmlar r6, r6, r5, r3
    asr r9, r9, #8
    smmlar r7, r7, r5, r3
    ldr r5, [r1, #16]
    sub lr, r11
    ldr r0, [sp, #LEFT]
    asr r12, r12, #8
    ldr r2, [sp, #RIGHT]
    asr lr, lr, #8
    staggered_channel 2, r8, r9, r6, r7
    staggered_channel 3, r10, r11, r8, r9
    staggered_channel 4, r12, lr, r10, r11
    ldr r6, [sp, #LAST]
    ssat r12, #8, r12
    ssat lr, #8, lr
    store 4, r12, r0
    store 4, lr, r2
.endm

/* Leaves the flags of comparing r1 with LAST. */
.macro store_block
    .if STAGGERED
    staggered_store_block
    .else
    .if PAIRED
    separate r8, r6
    separate r9, r7
    separate r12, r10
    separate lr, r11
    .endif
    ldr r0, [sp, #LEFT]
    ldr r2, [sp, #RIGHT]
    ldr r3, [sp, #ZERO_POINT]
    ldr r4, [r1, #4]
    ldr r5, [r1, #8]
    store_channel 1, r6, r7, r4, r5
    ldr r4, [r1, #12]
    ldr r5, [r1, #16]
    ldr r6, [r1, #20]
    ldr r7, [r1, #24]
    store_channel 2, r8, r9, r4, r5
    store_channel 3, r10, r11, r6, r7
    ldr r4, [r1, #28]
    ldr r5, [r1, #32]
    ldr r6, [sp, #LAST]
    store_channel 4, r12, lr, r4, r5
    .endif
    str r0, [sp, #LEFT]
    str r2, [sp, #RIGHT]
    cmp r1, r6
.endm

begin_function $kernel
    save_registers
    ldm r0, {r4-r10}
    subs r2, #1
    subs r3, #1
    add r6, r5
    subs r5, #BIASES
    .if STEPS
    sub sp, #FRAME - WINDOWS_END
    stack_grew (FRAME - WINDOWS_END)
    push {r1-r8}
    stack_grew 32
    mov r1, r5
.Lblock:
    first_step 0
    steps (STEPS-1), 8, (WEIGHTS+8)
    store_block
    blo .Lblock
    .else
    add r9, r1
    sub r9, #4
    subs r1, #WEIGHTS /* so that one offset takes both pointers to the loop's entry */
    adr r11, .Lsteps
    .if PAIRED
    movs r0, #48 /* bytes of code in a step */
    .else
    movs r0, #56
    .endif
    mla r11, r10, r0, r11
    add r11, #1
    lsl r10, r10, #3
    rsb r10, r10, #WEIGHTS + 4
    push {r1-r11}
    stack_grew 44
    mov r1, r5
    b .Lblock
    .p2align 2
.Lsteps:
    steps UNROLLED, 4, 4
    ldr r4, [sp, #WINDOWS_END]
    cmp r0, r4
    bne .Lsteps
    store_block
    bhs .Lpair_done
.Lblock:
    first_step WEIGHTS
    .if STAGGERED /* r2 and r3 are needed, so the next step is left only weights of 0 */
    filter r10, r11, r5, 0
    movs r5, #0
    .endif
    ldr r2, [sp, #ENTRY_OFFSET]
    ldr r3, [sp, #ENTRY]
    add r0, r2
    add r1, r2
    jump r3
    .endif

.Lpair_done:
    beq .Lextra_block
    .if SKIPS
    ldr r3, [sp, #stack_bytes + 4]
    add r0, r3
    add r2, r3
    strd r0, r2, [sp, #LEFT]
    .endif
    ldr r1, [sp, #BLOCKS]
    ldr r0, [sp, #WINDOWS]
    ldr r2, [sp, #ADVANCE]
    ldr r3, [sp, #stack_bytes]
    .if !STEPS
    ldr r4, [sp, #WINDOWS_END]
    add r4, r2
    str r4, [sp, #WINDOWS_END]
    .endif
    add r0, r2
    str r0, [sp, #WINDOWS]
    subs r3, #1
    str r3, [sp, #stack_bytes]
    bne .Lblock
    return FRAME

.Lextra_block:
    ldr r3, [sp, #OVERLAP]
    subs r0, r3
    subs r2, r3
    strd r0, r2, [sp, #LEFT]
    b .Lblock
end_function $kernel
