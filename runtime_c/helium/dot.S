/* A lane for each filter, so any length will do and nothing is summed across a vector.

   r0 sums   r1 input   r2 weights   r3 one input   r12 offset */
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

label_function $kernel
    ldr r12, [sp]
    push {lr}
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
    pop {pc}
.size $kernel, . - $kernel
