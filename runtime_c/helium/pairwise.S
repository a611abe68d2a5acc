/* Adds or multiplies two int8 tensors, four elements at a time. ADD and MULTIPLY take TFLM's own steps. LINEAR_ADD
   is left * left_multiplier + right * multiplier + left_offset, with 21 bits of fraction, which mcucc has compared
   with TFLM's result for all 65,536 pairs.

   Arguments: r0 the parameters     r2 the right operand    stack  the number of elements
              r1 the left operand   r3 the output

   Data: the right operand starts again after `period` elements.

   Registers: q2 zero point    q3, q4 clamp    q5 factor    q6, q7 the operands' multipliers
              r4 to r12 the other fields */
#include "helium/macros.h"

.equ ADD, 0
.equ MULTIPLY, 1
.equ LINEAR_ADD, 2
.equ FORM, $form

.macro rescale values, multiplier, shift, fix
    vqrdmulh.s32 \values, \values, \multiplier
    vqdmlah.s32 \values, \values, \fix
    vrshl.s32 \values, \shift
.endm

begin_function $kernel
    save_registers
    ldm r0!, {r4-r10}
    push {r2, r4}
    stack_grew 8
    vdup.32 q2, r5
    vdup.32 q3, r6
    vdup.32 q4, r7
    vdup.32 q5, r8
    vdup.32 q6, r9
    vdup.32 q7, r10
    ldm r0, {r4-r12}
1:  ldr r0, [sp, #stack_bytes]
    ldrd r2, lr, [sp]
    subs r0, lr
    str r0, [sp, #stack_bytes]
    it lt
    addlt lr, r0
    add r0, r3, lr
    dlstp.32 lr, lr
2:  vldrb.s32 q0, [r1], #4
    .if FORM == LINEAR_ADD
    vshl.i32 q0, q0, #23 /* so that a doubling multiply's top half is the product over 256 */
    vldrb.s32 q1, [r2], #4
    vqdmlash.s32 q0, q6, r4
    vshl.i32 q1, q1, #23
    vqdmlah.s32 q0, q1, r10
    vshr.s32 q0, q0, #21
    .else
    vmlas.u32 q0, q5, r4
    vldrb.s32 q1, [r2], #4
    .if FORM == MULTIPLY
    vadd.i32 q1, q1, r7
    vmul.i32 q0, q0, q1
    .else
    vmlas.u32 q1, q5, r7
    rescale q0, q6, r5, r6
    rescale q1, q7, r8, r9
    vadd.i32 q0, q0, q1
    .endif
    rescale q0, r10, r11, r12
    vadd.i32 q0, q0, q2
    .endif
    vmax.s32 q0, q0, q3
    vmin.s32 q0, q0, q4
    vstrb.32 q0, [r3], #4
    letp lr, 2b
    subs r3, r0, r3 /* back by what a last, short vector went too far */
    add r1, r3
    mov r3, r0
    ldr r0, [sp, #stack_bytes]
    cmp r0, #0
    bgt 1b
    return 8
end_function $kernel
