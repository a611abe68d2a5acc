/* Takes each channel's greatest value in a window, for a run of adjacent int8 pixels.

   Arguments: r0 the parameters    r1 the address of each tap's first pixel    r2 the output    r3 the number of pixels

   Data: a pixel is its channels side by side. A vector holds 16 of them.

   Registers: r11 taps    q2, q3 clamp    and those of channels.h */
#include "helium/channels.h"

.equ MASKED, $masked

begin_function $kernel
    save_registers
    ldr r11, [r0, #OWN]
    ldrd r4, r5, [r0, #OWN + 4]
    vdup.8 q2, r4
    vdup.8 q3, r5
    begin_groups MASKED, 8
    vmov q0, q2
    mov r7, r1
    dls lr, r11
1:  ldr r4, [r7], #4
    add r4, r8
    access MASKED, vldrb, u8, q1, [r4]
    vmax.s8 q0, q0, q1
    le lr, 1b
    vmin.s8 q0, q0, q3
    access MASKED, vstrb, 8, q0, [r2]
    end_groups 16
end_function $kernel
