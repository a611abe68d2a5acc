/* Computes a depthwise convolution for a run of adjacent int8 pixels. The products of two taps are added in 16 bits,
   which holds unless both weights are -128, and are only then widened.

   Arguments: r0 the parameters    r1 the address of each tap's first pixel    r2 the output    r3 the number of pixels

   Data: for each group of LANES channels, the packed filters hold their int32 biases, their int8 weights tap by tap,
   and the scaling of each vector of sums.

   Registers: with 16 lanes, q0 to q3 sum the channels 4i, 4i + 2, 4i + 1 and 4i + 3. With 8, q0 and q1 sum 2i and 2i
   + 1. channels.h lists the others. */
#include "helium/channels.h"

.equ TAPS, $taps
.equ LANES, $lanes
.equ MASKED, $masked
.equ ROUNDING, $rounding
.equ CLAMPS, $clamps
.equ IN_REGISTERS, $regs /* nine taps on whole groups of 16, whose pointers stay in registers */

.macro load_tap pointer
    .if IN_REGISTERS
    vldrb.u8 q4, [\pointer], #16
    .elseif LANES == 16
    add \pointer, r8
    access MASKED, vldrb, u8, q4, [\pointer]
    .else
    add \pointer, r8
    access MASKED, vldrb, s16, q4, [\pointer]
    .endif
.endm

.macro first_tap pointer
    load_tap \pointer
    .if LANES == 16
    vldrb.u8 q5, [r6], #16
    vmullb.s8 q6, q4, q5
    vmullt.s8 q7, q4, q5
    .else
    vldrb.s16 q5, [r6], #8
    vmul.i16 q6, q4, q5
    .endif
.endm

.macro second_tap pointer
    load_tap \pointer
    .if LANES == 16
    vldrb.u8 q5, [r6]
    vmullb.s8 q5, q4, q5
    vadd.i16 q6, q6, q5
    vldrb.u8 q5, [r6], #16 /* again, for want of a ninth register */
    vmullt.s8 q5, q4, q5
    vadd.i16 q7, q7, q5
    .else
    vldrb.s16 q5, [r6], #8
    vmul.i16 q5, q4, q5
    vadd.i16 q6, q6, q5
    .endif
.endm

/* VQDMLAH by 2^15 adds the top half of each word. */
.macro widen products, bottoms, tops
    vqdmlah.s32 \tops, \products, r11
    vmovlb.s16 \products, \products
    vadd.i32 \bottoms, \bottoms, \products
.endm

.macro add_taps first, second
    first_tap \first
    .ifnb \second
    second_tap \second
    .endif
    widen q6, q0, q1
    .if LANES == 16
    widen q7, q2, q3
    .endif
.endm

.macro start_sums
    mov r11, #1 << 15
    vldrw.u32 q0, [r6], #16
    vldrw.u32 q1, [r6], #16
    .if LANES == 16
    vldrw.u32 q2, [r6], #16
    vldrw.u32 q3, [r6], #16
    .endif
.endm

.macro scale bottoms, tops
    requantize r6, q4, r11, \bottoms
    requantize r6, q4, r11, \tops
    vqmovnb.s32 \bottoms, \bottoms
    vqmovnt.s32 \bottoms, \tops
.endm

.macro clamp instruction, limit
    ldr r11, [r0, #\limit]
    vdup.8 q4, r11
    \instruction q0, q0, q4
.endm

/* Leaves the outputs in q0. */
.macro finish_sums
    .if ROUNDING != NEVER_NEGATIVE
    mov r11, #1
    .endif
    scale q0, q1
    .if LANES == 16
    scale q2, q3
    .endif
    ldr r11, [r0, #OWN]
    vqadd.s16 q0, q0, r11
    vqmovnb.s16 q0, q0
    .if LANES == 16
    vqadd.s16 q2, q2, r11
    vqmovnt.s16 q0, q2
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
2:  start_sums
    add_taps r1, r3
    add_taps r4, r5
    add_taps r7, r8
    add_taps r9, r10
    add_taps r12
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
    start_sums
    mov r7, r1
    .if $unrolls
    .rept TAPS / 2
    ldrd r4, r5, [r7], #8
    add_taps r4, r5
    .endr
    .else
    movw lr, #TAPS / 2
1:  ldrd r4, r5, [r7], #8
    add_taps r4, r5
    le lr, 1b
    .endif
    .if TAPS % 2
    ldr r4, [r7]
    add_taps r4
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
