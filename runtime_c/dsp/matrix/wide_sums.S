/* Sums the products of two windows of int16 values with every filter, four filters at a time. A step takes two
   values of each window, and is 16 multiply-accumulates in 18 cycles.

   Arguments: r0 the windows    r1 the weights    r2 the sums, where the windows end    r3 the end of the sums

   Data: a word of the windows holds two values, and the words of the two windows alternate. A word of weights holds
   two filters' int8 weights for the first value and then for the second. The sums go by filter and window.

   Registers: r0 windows    r1 weights    r2, r3 values    r4, r5 weights    r6 to r12, lr sums */
#include "dsp/macros.h"

    /* The frame has the windows, their end, the end of the sums, and the next sums. */
    .equ WINDOWS_END, 4
    .equ SUMS, 12

.macro filter left, right, rotation
    sxtb16 r5, r4, ror #\rotation
    smlad \left, r2, r5, \left
    smlad \right, r3, r5, \right
.endm

begin_function $kernel
    save r2, r4, r5, r6, r7, r8, r9, r10, r11, lr
    push {r0, r2, r3}
    stack_grew 12
.Lblock:
    .irp sum, r6, r7, r8, r9, r10, r11, r12, lr
    mov \sum, #0
    .endr
1:  .rept 4
    ldr r4, [r1], #4
    ldr r2, [r0], #4
    ldr r3, [r0], #4
    filter r6, r7, 0
    filter r8, r9, 8
    ldr r4, [r1], #4
    filter r10, r11, 0
    filter r12, lr, 8
    .endr
    ldr r2, [sp, #WINDOWS_END]
    cmp r0, r2
    bne 1b

    ldm sp, {r0, r2-r4}
    stm r4!, {r6-r12, lr}
    str r4, [sp, #SUMS]
    cmp r4, r3
    blo .Lblock
    return 16
end_function $kernel
