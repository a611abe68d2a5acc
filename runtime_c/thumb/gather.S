/* Copies one pixel's window to a patch, with the zero point where it reaches the padding.

   Arguments: r0 the parameters    r1 the lines    r2 the patch    r3 the window's offset in a line

   Data: the lines are the address of each input row under the window, or 0 where that is padding. The patch starts at a
   word, and has RUN bytes from each line.

   Registers: r0 one line    r6 padding    r7 RUN    r12 the lines' end */
#include "thumb/macros.h"

.equ RUN, $run
.equ UNIT, $unit /* 4 if all pixels are aligned, else 1 */
.equ SHORT, RUN <= 16 * UNIT

.macro move name, operands:vararg
    .if UNIT == 4
    \name \operands
    .else
    \name\()b \operands
    .endif
.endm

/* A row of the patch, from r0 or of padding. */
.macro row copies, value
    .if SHORT && !\copies && RUN % 4 == 0 /* each row of the patch starts at a word */
    .set AT, 0
    .rept RUN / 4
    str \value, [r2, #AT]
    .set AT, AT + 4
    .endr
    .elseif SHORT
    .set AT, 0
    .rept RUN / UNIT
    .if \copies
    move ldr, \value, [r0, #AT]
    .endif
    move str, \value, [r2, #AT]
    .set AT, AT + UNIT
    .endr
    .else
    subs r5, r7, #UNIT
9:
    .if \copies
    move ldr, \value, [r0, r5]
    .endif
    move str, \value, [r2, r5]
    subs r5, #UNIT
    bge 9b
    .endif
.endm

begin_function $kernel
    save r4, r5, r6, r7, lr
    ldm r0!, {r4-r6}
    lsls r4, r4, #2
    adds r4, r1
    mov r12, r4
    load_constant r7, RUN
    subs r5, r5, r3
    cmp r5, r7
    blt .Lborder
    movs r5, r7
    cmp r3, #0
    blt .Lborder
1:  ldm r1!, {r0}
    cmp r0, #0
    beq 3f
    adds r0, r3
    row 1, r4
2:  adds r2, r7
    cmp r1, r12
    bne 1b
    begin_return 0
    end_return r4, r5, r6, r7
3:  row 0, r6
    b 2b

/* The run's bytes from r4 up to r5 are inside the line. Each row is padded whole, and then gets those. */
.Lborder:
    movs r4, #0
    cmp r3, #0
    bge 4f
    negs r4, r3
    movs r3, #0
4:  subs r5, r5, r4
    push {r4, r5}
    stack_grew 8
5:  row 0, r6
    ldm r1!, {r0}
    cmp r0, #0
    beq 7f
    ldr r5, [sp, #4]
    subs r5, #UNIT
    blt 7f
    adds r0, r3
    mov lr, r2
    ldr r4, [sp]
    adds r2, r4
6:  move ldr, r4, [r0, r5]
    move str, r4, [r2, r5]
    subs r5, #UNIT
    bge 6b
    mov r2, lr
7:  adds r2, r7
    cmp r1, r12
    bne 5b
    begin_return 8
    end_return r4, r5, r6, r7
end_function $kernel
