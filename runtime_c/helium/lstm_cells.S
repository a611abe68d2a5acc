/* Applies the gates of an int8 LSTM to its cell state and its hidden state, four cells at a time. The steps are
   those of the portable kernel.

   Arguments: r0 the parameters               r2 the gates from the hidden state    stack  the int16 cell state
              r1 the gates from the input     r3 the int8 hidden state

   Data: each set of gates is four arrays of int16, `stride` values apart: forget, candidate, output and input.

   Registers: r4 cell    r5 bytes between gates    r6, r7 one gate    r8 the number 1
              r9, r10 the table and its second entry    r11 the table's middle    r12 spare
              q5 the cell's limit    q6 the greatest argument of tanh    q7 the number 3 */
#include "helium/macros.h"

/* Offsets in the parameters. */
.equ INPUT_SCALING, 12
.equ OUTPUT_SCALING, 20
.equ ZERO_POINT, 28
.equ CELL_LIMIT, 32
.equ TANH_SCALING, 36

/* The argument of the gate that r6 and r7 point to. */
.macro gate x
    vldrh.s32 \x, [r6]
    vldrh.s32 q2, [r7]
    vqadd.s16 \x, \x, q2
    vmullb.s16 \x, \x, q7
.endm

.macro next_gate
    add r6, r5
    add r7, r5
.endm

/* x becomes the table's value, divided by 2^shift. */
.macro curve x, bits, shift
    vshr.s32 q2, \x, #\bits
    vadd.i32 q2, q2, r11
    vldrh.s32 q3, [r9, q2, uxtw #1]
    vldrh.s32 q4, [r10, q2, uxtw #1]
    vsub.i32 q4, q4, q3
    vshl.i32 q3, q3, #\bits
    vqdmlah.s32 q3, \x, r8
    vshl.i32 \x, \x, #32 - \bits
    vshr.u32 \x, \x, #32 - \bits
    vmul.i32 \x, \x, q4
    vadd.i32 \x, \x, q3
    vrshr.s32 \x, \x, #\shift
.endm

.macro logistic x
    curve \x, 9, 10
    vmov.i32 q2, #16384
    vadd.i32 \x, \x, q2
.endm

.macro tanh x
    vmin.s32 \x, \x, q6
    vmvn q2, q6
    vmax.s32 \x, \x, q2
    curve \x, 8, 8
.endm

/* q0 times q1, by the multiplier and shift at this offset. */
.macro scaled_product scaling
    vmul.i32 q0, q0, q1
    ldr r12, [r0, #\scaling]
    vqrdmulh.s32 q0, q0, r12
    vqdmlah.s32 q0, q0, r8
    ldr r12, [r0, #\scaling + 4]
    vrshl.s32 q0, r12
.endm

begin_function $kernel
    save_registers
    ldr r4, [sp, #stack_bytes]
    ldr r5, [r0, #4]
    lsls r5, r5, #1
    ldr r9, [r0, #8]
    add r10, r9, #2
    mov r8, #1
    mov r11, #256
    ldr r12, [r0, #CELL_LIMIT]
    vdup.32 q5, r12
    vmov.i32 q6, #0xFFFF
    vmov.i32 q7, #3
    ldr r12, [r0]
    dlstp.32 lr, r12
1:  add r6, r1, r5
    add r7, r2, r5
    gate q0
    tanh q0
    next_gate
    next_gate
    gate q1
    logistic q1
    scaled_product INPUT_SCALING
    vqmovnb.s32 q0, q0
    vmovlb.s16 q0, q0

    mov r6, r1
    mov r7, r2
    gate q1
    logistic q1
    vldrh.s32 q2, [r4]
    vmul.i32 q1, q1, q2
    vrshr.s32 q1, q1, #1
    vqdmlah.s32 q1, q1, r8
    vrshr.s32 q1, q1, #14
    vadd.i32 q0, q0, q1
    vmin.s32 q0, q0, q5
    vneg.s32 q2, q5
    vmax.s32 q0, q0, q2
    vqmovnb.s32 q0, q0
    vmovlb.s16 q0, q0
    vstrh.32 q0, [r4], #8

    ldr r12, [r0, #TANH_SCALING]
    vmul.i32 q0, q0, r12
    ldr r12, [r0, #TANH_SCALING + 4]
    rsb r12, r12, #0
    vrshl.s32 q0, r12
    tanh q0
    next_gate
    next_gate
    gate q1
    logistic q1
    scaled_product OUTPUT_SCALING
    ldr r12, [r0, #ZERO_POINT]
    vadd.i32 q0, q0, r12
    vqmovnb.s32 q0, q0
    vqmovnb.s16 q0, q0
    vstrb.32 q0, [r3], #4
    adds r1, #8
    adds r2, #8
    letp lr, 1b
    return 0
end_function $kernel
