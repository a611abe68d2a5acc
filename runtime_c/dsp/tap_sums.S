/* Four channels by two taps. A last block that would be short goes back over channels of the one before.

   r0 filters    r2 channel        r8 to r11 sums
   r1 taps       r12 the taps' end */
#include "dsp/assembly.h"

    .equ ODD, $odd /* the number of taps is odd */
    .equ CARE, $care

    .equ TAPS, 0
    .equ OUTPUT, 4
    .equ ZERO_POINT, 8
    .equ LAST, 12
    .equ FRAME, 20

/* Both registers hold two channels of one tap, and then the same two of the other. */
.macro two_channels first, second, values, weights
    sxtb16 r7, \values
    sxtb16 lr, \weights
    smlad \first, r7, lr, \first
    sxtb16 r7, \values, ror #8
    sxtb16 lr, \weights, ror #8
    smlad \second, r7, lr, \second
.endm

.macro store_two first, second
    ldr r5, [r0], #4
    ldr r6, [r0], #4
    ldr r7, [r0], #4
    ldr lr, [r0], #4
    requantize CARE, \first, r5, r6, r4
    requantize CARE, \second, r7, lr, r4
.endm

function $kernel
    push {r4-r11, lr}
    ldm r0, {r3-r6}
    mov r0, r4
    subs r4, r5, #4
    add r12, r1, r6, lsl #2
    push {r1-r5}
    movs r2, #0

.Lblock:
    ldm r0!, {r8-r11}
    .if ODD
    ldr r3, [r1], #4
    ldr r5, [r0], #4
    ldr r3, [r3, r2]
    sxtb16 r7, r3
    sxtb16 lr, r5
    smlabb r8, r7, lr, r8
    smlatt r10, r7, lr, r10
    sxtb16 r7, r3, ror #8
    sxtb16 lr, r5, ror #8
    smlabb r9, r7, lr, r9
    smlatt r11, r7, lr, r11
    cmp r1, r12
    beq .Lstore
    .endif
.Ltaps:
    ldr r3, [r1], #4
    ldr r4, [r1], #4
    ldr r5, [r0], #4
    ldr r6, [r0], #4
    ldr r7, [r3, r2]
    ldr r4, [r4, r2]
    pkhbt r3, r7, r4, lsl #16
    pkhtb r4, r4, r7, asr #16
    two_channels r8, r9, r3, r5
    two_channels r10, r11, r4, r6
    cmp r1, r12
    bne .Ltaps

.Lstore:
    ldr r1, [sp, #LAST]
    ldr r3, [sp, #OUTPUT]
    ldr r4, [sp, #ZERO_POINT]
    store_two r8, r9
    store_two r10, r11
    add r3, r2
    strb r8, [r3]
    strb r9, [r3, #1]
    strb r10, [r3, #2]
    strb r11, [r3, #3]
    adds r2, #4
    subs r3, r2, r1
    ldr r1, [sp, #TAPS]
    bls .Lblock
    subs r2, r3
    cmp r3, #4
    blo .Lblock
    add sp, #FRAME
    pop {r4-r11, pc}
end_function $kernel
