/* The slots of a block run backwards, as multiply.S goes from the last pixel to the first. */
#include "thumb/macros.h"

.equ TURN, 8 * $pixels

begin_function $kernel
    push {r4-r7, lr}
    .if $aligned
    ldr r6, =0x00FF00FF
    ldr r7, =0x80808080
    ldr r4, =-0x00800080
    mov r12, r4
    mov lr, r2
1:  push {r0}
    subs r2, #4
2:  ldr r4, [r1, r2]
    eors r4, r7
    lsrs r5, r4, #8
    ands r4, r6
    ands r5, r6
    add r4, r12
    add r5, r12
    stm r0!, {r4, r5}
    adds r0, #TURN - 8
    subs r2, #4
    bge 2b
    mov r2, lr
    .else
    mov lr, r2
1:  push {r0}
    mov r12, r3
    adds r3, r1, #1
    adds r6, r1, #2
    adds r7, r1, #3
    subs r2, #4
2:  ldrsb r4, [r1, r2]
    ldrsb r5, [r6, r2]
    lsls r5, r5, #16
    adds r4, r5
    str r4, [r0]
    ldrsb r4, [r3, r2]
    ldrsb r5, [r7, r2]
    lsls r5, r5, #16
    adds r4, r5
    str r4, [r0, #4]
    adds r0, #TURN
    subs r2, #4
    bge 2b
    adds r2, #4
    beq 3f
    movs r2, #0
    b 2b
3:  mov r3, r12
    mov r2, lr
    .endif
    pop {r0}
    subs r0, #8
    adds r1, r2
    subs r3, #1
    bne 1b
    pop {r4-r7, pc}
    .ltorg
.size $kernel, . - $kernel
