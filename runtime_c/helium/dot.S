/* Sums the products of a run of inputs with eight filters. Each filter has a lane, so any length will do and nothing
   is summed across a vector.

   Arguments: r0 the eight sums    r2 the weights             stack  the offset that is added to each int8 input
              r1 the inputs        r3 the number of inputs

   Data: the weights go by input and filter, so that the eight for one input are adjacent.

   Registers: r3 one input    r12 offset    q0, q1 sums    q2, q3 weights */
#include "helium/macros.h"

.equ BYTES, $bytes /* of an input; 4 is a float */

#if $bytes == 4 && !(__ARM_FEATURE_MVE & 2)
#error "This model needs Helium's floating-point instructions. For a core without them, build it with --cpu cortex-m33."
#endif

.macro four_filters sums, weights
    .if BYTES == 4
    vldrw.u32 \weights, [r2], #16
    vfma.f32 \sums, \weights, r3
    .else
    vldrb.s32 \weights, [r2], #4
    vmla.s32 \sums, \weights, r3
    .endif
.endm

begin_function $kernel
    save r4, lr
    ldr r12, [sp, #stack_bytes]
    vmov.i32 q0, #0
    vmov.i32 q1, #0
    dls lr, r3
1:  .if BYTES == 1
    ldrsb r3, [r1], #1
    add r3, r12
    .elseif BYTES == 2
    ldrsh r3, [r1], #2
    .else
    ldr r3, [r1], #4
    .endif
    four_filters q0, q2
    four_filters q1, q3
    le lr, 1b
    vstrw.32 q0, [r0]
    vstrw.32 q1, [r0, #16]
    begin_return 0
    end_return r4
end_function $kernel
