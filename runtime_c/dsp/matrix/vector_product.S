/* Multiplies every filter of a layer with one vector, four filters at a time, and stores the results as int8, or as
   int16 for a recurrent layer's gate. A step takes four values, and is 16 multiply-accumulates in 19 cycles, or in
   20 if it has to widen them.

   Arguments: r0 the matrix    r1 the vector    r2 the output

   Data: the vector is int8, or int16 in the order that widen.h gives. A block of the matrix holds four int32 biases,
   four words of weights for each step, and four multipliers with their divisors. A halfword of weights holds two
   filters.

   Registers: r0 vector     r2, r3 values      r8 to r11 sums         lr output
              r1 weights    r4 to r7 weights   r12 the vector's end

   A Cortex-M7 starts a load or an unpacking with each SMLAD, so a step takes 9 cycles. For that, it loads the operands
   of each half step during the half before, and leaves the last half to the next step. */
#include "dsp/macros.h"

    .equ PAIRED, $paired
    .equ ROUNDING, $rounding
    .equ WIDTH, $width /* the channels that a block stores */
    .equ WIDENED, $widened
    .equ SHARED_SCALE, $shared_scale /* one multiplier and divisor come before the blocks, which then have none */
    .equ GATE, $gate /* int16 results for a recurrent layer: see gate_product.h */
    .equ GATE_LEFT_SHIFT, 28 /* its offset in the gate's struct, which starts with the matrix */
    .equ UNROLLED, $unrolled
    .equ STAGGERED, $dual_issue & PAIRED & WIDENED /* the other forms leave no register for it */

    /* The stack frame. */
    .equ VECTOR, 0
    .equ ENTRY, 4
    .equ ZERO_POINT_OR_SHIFT, 8 /* the output's zero point, or a gate's left shift */
    .equ MULTIPLIER, 12
    .equ LAST, 16
    .equ OVERLAP, 20
    .equ DIVISOR, 24
    .equ SKIPPED, 28 /* only if STAGGERED: the steps that the first pass leaves out */
    .equ FRAME, 28 + 4 * STAGGERED

.macro two_filters low, high, values, weights
    .if PAIRED
    smlad \high, \values, \weights, \high
    .else
    sxtb16 r7, \weights, ror #8
    smlad \high, \values, r7, \high
    .endif
    sxtb16 \weights, \weights
    smlad \low, \values, \weights, \low
.endm

/* Multiplies `values` by two words of weights, and loads the next three words. It has offsets, since a load that
   moves its pointer would hold up the next one. */
.macro half_step values, first, second, next_values, next_first, next_second
    ldr.w \next_first, [r1, #8 * half]
    smlad r9, \values, \first, r9
    sxtb16 \first, \first
    smlad r11, \values, \second, r11
    sxtb16 \second, \second
    ldr.w \next_values, [r0, #4 * half]
    smlad r8, \values, \first, r8
    ldr.w \next_second, [r1, #8 * half + 4]
    smlad r10, \values, \second, r10
    .set half, half + 1
.endm

/* Starts a block's sums as its biases, and jumps to r2. */
.macro start_block
    ldm r1!, {r8-r11}
    .if STAGGERED
    ldr r4, [sp, #SKIPPED]
    movs r3, #0 /* no half step is left over yet */
    sub r0, r0, r4, lsl #3
    sub r1, r1, r4, lsl #4
    .endif
    jump r2
.endm

.macro step
    .if STAGGERED
    half_step r3, r6, r7, r2, r4, r5
    half_step r2, r4, r5, r3, r6, r7
    .exitm
    .endif
    ldr r4, [r1], #4
    ldr r5, [r1], #4
    ldr r6, [r1], #4
    .if PAIRED
    ldr r7, [r1], #4
    .endif
    ldr r2, [r0], #4
    .if WIDENED
    ldr r3, [r0], #4
    .else
    sxtb16 r3, r2, ror #8
    sxtb16 r2, r2
    .endif
    two_filters r8, r9, r2, r4
    two_filters r10, r11, r2, r5
    two_filters r8, r9, r3, r6
    .if PAIRED
    two_filters r10, r11, r3, r7
    .else
    ldr r6, [r1], #4
    two_filters r10, r11, r3, r6
    .endif
.endm
    .equ STEP_BYTES, 4 * (23 - WIDENED - 4 * PAIRED)

.macro store_channel channel, sum, unused
    .if !SHARED_SCALE
    ldr r4, [r1], #4
    ldr r5, [r1], #4
    .endif
    .if \channel < WIDTH
    requantize ROUNDING, \sum, r4, r5, r6
    strb \sum, [lr], #1
    .endif
.endm

/* With a divisor, the sum shifts right and r6 is 0. Without one, it shifts left by r6. */
.macro store_gate channel, sum, rightwards
    .if \channel < WIDTH
    .if \rightwards
    smmlar \sum, \sum, r4, \sum
    add \sum, \sum, \sum, asr #31
    smmlsr \sum, \sum, r5, r6
    .else
    lsl \sum, r6
    smmlar \sum, \sum, r4, \sum
    .endif
    ssat \sum, #16, \sum
    strh \sum, [lr], #2
    .endif
.endm

.macro each_channel action, option
    \action 0, r8, \option
    \action 1, r9, \option
    \action 2, r10, \option
    \action 3, r11, \option
.endm

begin_function $kernel
    save_registers
    mov lr, r2
    ldm r0, {r3-r9}
    .if GATE
    ldr r3, [r0, #GATE_LEFT_SHIFT]
    .endif
    add r12, r1, r8
    adr r2, .Lsteps
    movs r0, #STEP_BYTES
    mla r2, r9, r0, r2
    adds r2, #1
    add r5, r4
    mov r0, r4
    .if SHARED_SCALE
    ldm r0!, {r4, r7}
    .endif
    .if STAGGERED
    push {r1-r7, r9}
    .else
    push {r1-r7}
    .endif
    stack_grew FRAME
    mov r1, r0
    sub r0, r12, r8
    start_block

    .p2align 2
.Lsteps:
    .set half, 0
    .rept UNROLLED
    step
    .endr
    .if STAGGERED
    adds r0, #4 * half
    adds r1, #8 * half
    .endif
    cmp r0, r12
    bne .Lsteps

    .if STAGGERED
    two_filters r8, r9, r3, r6
    two_filters r10, r11, r3, r7
    .endif
    .if PAIRED
    separate r9, r8
    separate r11, r10
    .endif
    ldr r0, [sp, #VECTOR]
    ldr r2, [sp, #ENTRY]
    ldr r3, [sp, #LAST]
    ldr r6, [sp, #ZERO_POINT_OR_SHIFT]
    .if SHARED_SCALE
    ldr r4, [sp, #MULTIPLIER]
    ldr r5, [sp, #DIVISOR]
    .endif
    .if GATE
    cmp r5, #0
    beq .Lleftwards
    each_channel store_gate, 1
    .else
    each_channel store_channel
    .endif
.Lstored:
    cmp r1, r3
    bhs .Lblocks_done
.Lblock:
    start_block

.Lblocks_done:
    beq .Lextra_block
    return FRAME

.Lextra_block:
    ldr r3, [sp, #OVERLAP]
    sub lr, r3
    b .Lblock

    .if GATE
.Lleftwards:
    each_channel store_gate, 0
    b .Lstored
    .endif
end_function $kernel
