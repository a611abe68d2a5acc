/* Adds some rows of an int8 image to each channel's total or maximum. With the last row, it scales and stores them.

   Arguments: r0 the parameters    r2 the totals    stack  the first row, and the number of rows
              r1 the rows          r3 the output

   Data: a pixel is its channels side by side. The totals are int32, and have room for whole vectors of four.

   Registers: r5 pixels    r6 channels    r7 channels left    r8 reciprocal    r9 rows still to come    r11 first row */
#include "helium/macros.h"

begin_function $kernel
    save_registers
    ldm r0, {r4-r10}
    vdup.32 q4, r7
    vdup.32 q2, r9
    vdup.32 q3, r10
    ldrd r11, r12, [sp, #stack_bytes]
    mul r5, r5, r12
    sub r9, r4, r11
    sub r9, r9, r12
    mov r7, r6
1:  vctp.32 r7
    vmov q0, q4
    cmp r11, #0
    beq 2f
    vldrw.u32 q0, [r2]
2:  mov r4, r1
    dls lr, r5
3:  access 1, vldrb, s32, q1, [r4]
    add r4, r6
    $combine q0, q0, q1
    le lr, 3b
    vstrw.32 q0, [r2], #16
    cmp r9, #0
    bne 4f
    vqrdmulh.s32 q0, q0, r8
    vmax.s32 q0, q0, q2
    vmin.s32 q0, q0, q3
    access 1, vstrb, 32, q0, [r3], #4
4:  adds r1, #4
    subs r7, #4
    bgt 1b
    return 0
end_function $kernel
