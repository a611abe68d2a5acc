/* Multiplies an int8 vector with the matrix of each gate of a recurrent layer, and stores the results as int16. It
   works on four rows by 16 values.

   Arguments: r0 the parameters    r1 the vector    r2 the output

   Data: each gate has a left shift, a multiplier, a shift of 0 or less, and 1 if that is less. Each four of its rows
   follow, with their int32 biases and then 16 weights of each row in turn.

   Registers: r0 packed gates    r2 output         r4, r6, r8, r10 sums       r12 depth
              r1 values          r3 blocks left    r5, r7, r9, r11 scaling */
#include "helium/macros.h"

.equ INPUT, 0
.equ GATES, 4
.equ BLOCKS, 8

begin_function $kernel
    save_registers
    ldm r0, {r0, r3, r4, r12}
    push {r1, r3, r4}
    stack_grew 12
.Lgate:
    ldm r0!, {r5, r7, r9, r11}
    ldr r3, [sp, #BLOCKS]
.Lblock:
    ldm r0!, {r4, r6, r8, r10}
    ldr r1, [sp, #INPUT]
    dlstp.8 lr, r12
1:  vldrb.u8 q0, [r1], #16
    .irp sum, r4, r6, r8, r10
    vldrb.u8 q1, [r0], #16
    vmlava.s8 \sum, q0, q1
    .endr
    letp lr, 1b

    vmov q0[2], q0[0], r4, r8
    vmov q0[3], q0[1], r6, r10
    vshl.s32 q0, r5
    vqrdmulh.s32 q0, q0, r7
    vqdmlah.s32 q0, q0, r11
    vrshl.s32 q0, r9
    vqmovnb.s32 q0, q0
    vstrh.32 q0, [r2], #8
    subs r3, #1
    bne .Lblock
    ldr r3, [sp, #GATES]
    subs r3, #1
    str r3, [sp, #GATES]
    bne .Lgate
    return 12
end_function $kernel
