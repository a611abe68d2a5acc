/* Sums the products of a run of inputs with eight filters. An input takes 35 cycles, or 38 with an offset.

   Arguments: r0 the eight sums    r2 the weights             stack  the offset that is added to each int8 input
              r1 the inputs        r3 the number of inputs

   Data: the weights go by input and filter, so that the eight for one input are adjacent.

   Registers: r0 a byte index, which rises to 0    r1 the inputs' end    r2 weights    r3 one input
              r4 four weights    r5 a product    r6 to r12, lr sums */
#include "thumb/macros.h"

.equ BYTES, $bytes /* of an input */

.macro product sum, extraction:vararg
    \extraction
    muls r5, r3, r5
    add \sum, r5
.endm

.macro four_filters first, second, third, fourth
    ldm r2!, {r4}
    product \first, sxtb r5, r4
    product \fourth, asrs r5, r4, #24
    rev16 r4, r4
    product \second, sxtb r5, r4
    product \third, asrs r5, r4, #24
.endm

begin_function $kernel
    save r4, r5, r6, r7, lr
    mov r4, r8
    mov r5, r9
    mov r6, r10
    mov r7, r11
    push {r0, r4-r7}
    saved r0, r8, r9, r10, r11
    lsls r3, r3, #BYTES - 1
    adds r1, r3
    negs r0, r3
    movs r6, #0
    .irp sum, r7, r8, r9, r10, r11, r12, lr
    mov \sum, r6
    .endr
1:  .if BYTES == 1
    ldrsb r3, [r1, r0]
    ldr r4, [sp, #stack_bytes]
    adds r3, r4
    .else
    ldrsh r3, [r1, r0]
    .endif
    four_filters r6, r7, r8, r9
    four_filters r10, r11, r12, lr
    adds r0, #BYTES
    bne 1b

    begin_return 0
    pop {r0}
    stack_grew -4
    stm r0!, {r6, r7}
    mov r1, r8
    mov r2, r9
    mov r3, r10
    mov r4, r11
    mov r5, r12
    mov r6, lr
    stm r0!, {r1-r6}
    restore_and_return
end_function $kernel
