/* Copies the windows of adjacent pixels to one patch after another, with the zero point where they reach the
   padding. Stores are whole vectors, in such an order that what one writes too much is overwritten by a later one.

   Arguments: r0 the parameters    r2 the patches                             stack  the number of pixels
              r1 the lines         r3 the first window's offset in a line

   Data: the lines are the address of each input row under the window, or 0 where that is padding. A patch has RUN
   bytes from each line.

   Registers: r8 rows    r9 bytes in a line    r10 step    r11 pixels    r12 RUN    q1 zero point */
#include "helium/macros.h"

.equ RUN, $run
.equ TAIL, RUN % 16
.equ WHOLE, RUN / 16

/* q4 to q7 are left alone, and need no saving. */
.macro leave
    begin_return 0
    end_return r4, r5, r6, r7, r8, r9, r10, r11
.endm

begin_function $kernel
    save r4, r5, r6, r7, r8, r9, r10, r11, lr
    ldm r0, {r8-r10, r12}
    vdup.8 q1, r12
    ldr r11, [sp, #stack_bytes]
    load_constant r12, (RUN)
    subs r0, r9, r12
    adds r0, #1
    usat r0, #31, r0 /* the offsets below this one keep a window inside the line */
.Lmask:
    .if TAIL
    movs r4, #TAIL
    vctp.8 r4
    .endif
.Lpixel:
    .if WHOLE <= 32
    cmp r3, r0
    bhs .Lborder
    mov r5, r1
    dls lr, r8
1:  ldr r4, [r5], #4
    cbnz r4, 2f
    .rept WHOLE
    vstrb.8 q1, [r2], #16
    .endr
    .if TAIL
    vstrb.8 q1, [r2], #TAIL
    .endif
    le lr, 1b
    b 3f
2:  add r4, r3
    .rept WHOLE
    vldrb.u8 q0, [r4], #16
    vstrb.8 q0, [r2], #16
    .endr
    .if TAIL
    access 1, vldrb, u8, q0, [r4]
    vstrb.8 q0, [r2], #TAIL
    .endif
    le lr, 1b
3:  add r3, r10
    subs r11, #1
    bne .Lpixel
    leave
    .endif

/* Each column of vectors has one mask for all rows. r7 is its place in the run, from the last to the first. */
.Lborder:
    load_constant r7, ((RUN - 1) / 16 * 16)
4:  adds r6, r3, r7
    negs r4, r6
    usat r4, #31, r4
    vctp.8 r4
    vpnot
    sub r4, r9, r6
    usat r4, #31, r4
    vpst
    vctpt.8 r4
    add r2, r7
    mov r5, r1
    dls lr, r8
5:  ldr r4, [r5], #4
    cbz r4, 6f
    add r4, r6
    access 1, vldrb, u8, q0, [r4]
    vpsel q0, q0, q1
    vstrb.8 q0, [r2]
    add r2, r12
    le lr, 5b
    b 7f
6:  vstrb.8 q1, [r2]
    add r2, r12
    le lr, 5b
7:  cbz r7, 8f
    mls r2, r8, r12, r2
    subs r2, r7
    subs r7, #16
    b 4b
8:  add r3, r10
    subs r11, #1
    bne .Lmask
    leave
end_function $kernel
