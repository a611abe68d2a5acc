/* Averages each channel over a window, for a run of adjacent int8 pixels. Taps that point to the padding do not
   count. A reciprocal that is a little too large makes VQRDMULH round halves away from zero.

   Arguments: r0 the parameters    r1 the address of each tap's first pixel    r2 the output    r3 the number of pixels

   Data: a pixel is its channels side by side. A vector holds four of them, in 32-bit lanes.

   Registers: r11 taps    r12 reciprocal    q2, q3 clamp    and those of channels.h */
#include "helium/channels.h"

.equ MASKED, $masked

begin_function $kernel
    save_registers
    ldrd r11, r4, [r0, #OWN]
    vdup.32 q2, r4
    ldrd r4, r5, [r0, #OWN + 8]
    vdup.32 q3, r4
    movs r6, #0
    mov r7, r1
    dls lr, r11
1:  ldr r4, [r7], #4
    cmp r4, r5
    cinc r6, r6, ne
    le lr, 1b
    mov r12, #1 << 31
    udiv r12, r12, r6
    cmp r6, #1
    ite eq
    subeq r12, #1
    addne r12, #1

    begin_groups MASKED, 32
    vmov.i32 q0, #0
    mov r7, r1
    dls lr, r11
2:  ldr r4, [r7], #4
    add r4, r8
    access MASKED, vldrb, s32, q1, [r4]
    vadd.i32 q0, q0, q1
    le lr, 2b
    vqrdmulh.s32 q0, q0, r12
    vmax.s32 q0, q0, q2
    vmin.s32 q0, q0, q3
    access MASKED, vstrb, 32, q0, [r2]
    end_groups 4
end_function $kernel
