/* Adds or multiplies int8 elements by a fixed-point estimate, until it meets one whose estimate leaves doubt.
   Returns that element's index, or 0 at the end.

   Arguments: r0 the parameters            r2 the right operand's end    stack  the first index, which is negative
              r1 the left operand's end    r3 the output's end

   Data: the elements are adjacent, and are indexed from their end. estimate.h explains the terms.

   Registers: r0 index    r6 to r8 terms    r9 constant    r12 low    lr span */
#include "thumb/macros.h"

.equ FRACTION, $fraction_bits
.equ MARGIN, $margin_bits

begin_function $kernel
    save r4, r5, r6, r7, lr
    mov r4, r8
    mov r5, r9
    push {r4, r5}
    saved r8, r9
    ldm r0!, {r6, r7}
    ldm r0!, {r4, r5}
    mov r8, r4
    mov r9, r5
    ldm r0!, {r4, r5}
    mov r12, r4
    mov lr, r5
    ldr r0, [sp, #stack_bytes]
1:  ldrsb r4, [r1, r0]
    ldrsb r5, [r2, r0]
    .if $multiplies
    subs r4, r4, r6
    subs r5, r5, r7
    muls r4, r5, r4
    mov r5, r8
    muls r4, r5, r4
    .else
    muls r4, r6, r4
    muls r5, r7, r5
    adds r4, r5
    .endif
    add r4, r9
    lsls r5, r4, #32 - FRACTION
    lsrs r5, r5, #32 - FRACTION + MARGIN
    beq 3f
    asrs r4, r4, #FRACTION
    cmp r4, lr
    bhi 4f
2:  add r4, r12
    strb r4, [r3, r0]
    adds r0, #1
    bne 1b
3:  begin_return 0
    pop {r4, r5}
    stack_grew -8
    .cfi_register r8, r4
    .cfi_register r9, r5
    mov r8, r4
    mov r9, r5
    end_return r4, r5, r6, r7
4:  asrs r5, r4, #31
    mov r4, lr
    bics r4, r5
    b 2b
end_function $kernel
