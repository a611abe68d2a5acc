/* Computes one output pixel of a mixed depthwise convolution, eight channels at a time. A last block of channels that
   would be short overlaps the one before instead.

   Arguments: r0 the matrix    r1 the address of each tap's pixel    r2 the output    stack  an offset to each address

   Data: values and outputs both have SIZE bytes. A block of the matrix holds the int32 biases of its even and then its
   odd channels, eight int8 weights for each tap, and the scaling of the even and then the odd channels.

   Registers: r0 weights    r1 taps    r2 output    r3 the channel's offset    r4 the last one    r9 the weights' offset
              q0 values     q1 weights    q2, q3 sums    r5 zero point    q6, q7 clamp */
#include "helium/mixed/mixed_macros.h"

.equ TAPS, $taps
.equ UNROLLED, $unrolled
.equ OFFSET, $offset
.equ ROUNDING, $rounding
.equ SIZE, $size

.macro tap
    ldr r6, [r7], #4
    vldrb.s16 q1, [r0], #8
    add r6, r3
    .if OFFSET
    vadd.i16 q1, q1, r9
    .endif
    .if SIZE == 1
    vldrb.${sign}16 q0, [r6]
    .else
    vldrh.u16 q0, [r6]
    .endif
    vmullb.s16 q4, q0, q1
    vadd.i32 q2, q2, q4
    vmullt.s16 q4, q0, q1
    vadd.i32 q3, q3, q4
.endm

begin_function $kernel
    save_registers
    ldm r0, {r4-r9}
    mov r0, r8
    vdup.16 q6, r6
    vdup.16 q7, r7
    ldr r3, [sp, #stack_bytes]
    add r4, r3
    subs r4, #8 * SIZE
    movs r8, #1

.Lblock:
    vldrw.u32 q2, [r0], #16
    mov r7, r1
    vldrw.u32 q3, [r0], #16
    .rept TAPS % UNROLLED
    tap
    .endr
    .if TAPS >= 2 * UNROLLED
    movw r6, #TAPS / UNROLLED
    dls lr, r6
    .endif
1:  .rept UNROLLED
    tap
    .endr
    .if TAPS >= 2 * UNROLLED
    le lr, 1b
    .endif

    scale r0, q4, r8, q2
    scale r0, q4, r8, q3
    vqmovnb.s32 q2, q2
    vqmovnt.s32 q2, q3
    vqadd.s16 q2, q2, r5
    vmax.s16 q2, q2, q6
    vmin.s16 q2, q2, q7
    .if SIZE == 1
    vstrb.16 q2, [r2], #8
    .else
    vstrh.16 q2, [r2], #16
    .endif
    adds r3, #8 * SIZE
    subs r6, r3, r4
    ble .Lblock
    subs r3, r6
    subs r2, r6
    cmp r6, #8 * SIZE
    blo .Lblock
    return 0
end_function $kernel
