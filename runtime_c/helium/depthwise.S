/* Computes a depthwise convolution for a run of adjacent int8 pixels. The products of two taps are added in 16 bits,
   which holds unless both weights are -128, and are only then widened.

   A vector instruction overlaps its neighbour only if that uses another unit: for loading, multiplying or adding. So
   the products of two taps are widened between the loads of the next two, and the vectors of sums are scaled in turn.

   Arguments: r0 the parameters    r1 the address of each tap's first pixel    r2 the output    r3 the number of pixels

   Data: for each group of LANES channels, the packed filters hold their int32 biases, their int8 weights tap by tap,
   and the scaling of each vector of sums.

   Registers: with 16 lanes, q0 to q3 sum the channels 4i, 4i + 2, 4i + 1 and 4i + 3. With 8, q0 and q1 sum 2i and 2i
   + 1. q6, and with 16 lanes q7, hold the products that are yet to be widened. channels.h lists the others. */
#include "helium/channels.h"

.equ TAPS, $taps
.equ LANES, $lanes
.equ MASKED, $masked
.equ ROUNDING, $rounding
.equ CLAMPS, $clamps
.equ IN_REGISTERS, $regs /* nine taps on whole groups of 16, whose pointers stay in registers */

.macro load_bytes masked, values, address:vararg
    .if LANES == 16
    access \masked, vldrb, u8, \values, \address
    .else
    access \masked, vldrb, s16, \values, \address
    .endif
.endm

.macro load_tap pointer
    .if IN_REGISTERS
    vldrb.u8 q4, [\pointer], #16
    .else
    load_bytes MASKED, q4, [\pointer]
    .endif
.endm

.macro find_tap pointer
    .if !IN_REGISTERS
    add \pointer, r8
    .endif
.endm

.macro load_weights weights
    load_bytes 0, \weights, [r6], #LANES
.endm

/* The three stages of widening 16-bit products, if any are `waiting`. VQDMLAH by 2^15 adds the top half of each word. */
.macro add_tops waiting, sums, products
    .if \waiting
    vqdmlah.s32 \sums, \products, r11
    .endif
.endm

.macro keep_bottoms waiting, products
    .if \waiting
    vmovlb.s16 \products, \products
    .endif
.endm

.macro add_bottoms waiting, sums, products
    .if \waiting
    vadd.i32 \sums, \sums, \products
    .endif
.endm

.macro two_taps first, second, waiting=1
    add_tops \waiting, q1, q6
    find_tap \first
    load_tap \first
    keep_bottoms \waiting, q6
    load_weights q5
    .if LANES == 16
    add_tops \waiting, q3, q7
    add_bottoms \waiting, q0, q6
    vmullb.s8 q6, q4, q5
    keep_bottoms \waiting, q7
    vmullt.s8 q5, q4, q5
    find_tap \second
    load_tap \second
    add_bottoms \waiting, q2, q7
    vldrb.u8 q7, [r6]
    vmullb.s8 q7, q4, q7
    vadd.i16 q6, q6, q7
    load_weights q7 /* again, for want of a ninth register */
    vmullt.s8 q7, q4, q7
    vadd.i16 q7, q7, q5
    .else
    vmul.i16 q5, q4, q5
    find_tap \second
    load_tap \second
    add_bottoms \waiting, q0, q6
    load_weights q6
    vmul.i16 q6, q4, q6
    vadd.i16 q6, q6, q5
    .endif
.endm

/* Loads the biases, and multiplies the first tap if their number is odd, or else the first two. */
.macro start_sums first, second
    .if LANES == 16
    vldrw.u32 q2, [r6, #32]
    .endif
    mov r11, #1 << 15
    .if LANES == 16
    vldrw.u32 q3, [r6, #48]
    .endif
    .if TAPS % 2 == 0
    vldrw.u32 q1, [r6, #16]
    vldrw.u32 q0, [r6], #4 * LANES
    two_taps \first, \second, 0
    .exitm
    .endif
    load_bytes 0, q5, [r6, #4 * LANES]
    find_tap \first
    load_tap \first
    .if LANES == 16
    vmullb.s8 q6, q4, q5
    vldrw.u32 q1, [r6, #16]
    vmullt.s8 q7, q4, q5
    .else
    vmul.i16 q6, q4, q5
    vldrw.u32 q1, [r6, #16]
    .endif
    vldrw.u32 q0, [r6], #5 * LANES
.endm

/* The stages of `requantize` in macros.h. This one follows a load of q4, and leaves the multipliers there and the
   right shifts in q5. */
.macro load_scaling sums
    .if ROUNDING == SHIFTS_LEFT
    vshl.s32 \sums, \sums, q4
    vldrw.u32 q4, [r6], #16
    .endif
    vldrw.u32 q5, [r6], #16
.endm

.macro nudge sums
    .if ROUNDING == ROUNDS_NEGATIVES
    vqdmlah.s32 \sums, \sums, r11
    .elseif ROUNDING == SHIFTS_LEFT
    vand q4, q5, \sums
    vqdmlah.s32 \sums, q4, r11
    .endif
.endm

/* Multiplies one vector of sums, while it shifts the one before and narrows that into a half of `halves`. */
.macro scale sums, before, narrow, halves
    nudge \before
    vldrw.u32 q4, [r6], #16
    vrshl.s32 \before, \before, q5
    load_scaling \sums
    \narrow \halves, \before
    vqrdmulh.s32 \sums, \sums, q4
.endm

.macro clamp instruction, limit
    ldr r11, [r0, #\limit]
    vdup.8 q4, r11
    \instruction q0, q0, q4
.endm

/* Leaves the outputs in q0. */
.macro finish_sums
    add_tops 1, q1, q6
    keep_bottoms 1, q6
    add_tops (LANES==16), q3, q7
    add_bottoms 1, q0, q6
    vldrw.u32 q4, [r6], #16
    keep_bottoms (LANES==16), q7
    load_scaling q0
    add_bottoms (LANES==16), q2, q7
    vqrdmulh.s32 q0, q0, q4
    .if ROUNDING != NEVER_NEGATIVE
    mov r11, #1
    .endif
    scale q1, q0, vqmovnb.s32, q0
    .if LANES == 16
    scale q2, q1, vqmovnt.s32, q0
    scale q3, q2, vqmovnb.s32, q2
    nudge q3
    ldr r11, [r0, #OWN]
    vrshl.s32 q3, q3, q5
    vqmovnt.s32 q2, q3
    vqadd.s16 q0, q0, r11
    vqmovnb.s16 q0, q0
    vqadd.s16 q2, q2, r11
    vqmovnt.s16 q0, q2
    .else
    nudge q1
    ldr r11, [r0, #OWN]
    vrshl.s32 q1, q1, q5
    vqmovnt.s32 q0, q1
    vqadd.s16 q0, q0, r11
    vqmovnb.s16 q0, q0
    .endif
    .if CLAMPS
    clamp vmax.s8, (OWN + 4)
    clamp vmin.s8, (OWN + 8)
    .endif
.endm

begin_function $kernel
    save_registers
    .if IN_REGISTERS
    push {r3}
    stack_grew 4
    ldm r1, {r1, r3-r5, r7-r10, r12}
1:  ldm r0, {r6, r11, lr}
2:  start_sums r1
    two_taps r3, r4
    two_taps r5, r7
    two_taps r8, r9
    two_taps r10, r12
    finish_sums
    vstrb.8 q0, [r2], #16
    le lr, 2b
    ldr r6, [r0, #SKIP]
    cbz r6, 3f
    .irp pointer, r1, r3, r4, r5, r7, r8, r9, r10, r12
    add \pointer, r6
    .endr
3:  ldr r6, [sp]
    subs r6, #1
    str r6, [sp]
    bne 1b
    return 4

    .else
    begin_groups MASKED, $lane_bits
    mov r7, r1
    .if TAPS % 2
    ldr r4, [r7], #4
    .else
    ldrd r4, r5, [r7], #8
    .endif
    start_sums r4, r5
    .if $unrolls || TAPS < 5
    .rept (TAPS - 1) / 2
    ldrd r4, r5, [r7], #8
    two_taps r4, r5
    .endr
    .else
    movw lr, #(TAPS - 1) / 2
1:  ldrd r4, r5, [r7], #8
    two_taps r4, r5
    le lr, 1b
    .endif
    finish_sums
    .if LANES == 16
    access MASKED, vstrb, 8, q0, [r2]
    .else
    access MASKED, vstrb, 16, q0, [r2]
    .endif
    end_groups LANES
    .endif
end_function $kernel
