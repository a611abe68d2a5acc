/* Lays int8 pixels out as a block for multiply.S.

   Arguments: r0 the first pixel's slot    r1 the pixels    r2 the values in a pixel    r3 the number of pixels

   Data: four values a, b, c, d become the words a + c 2^16 and b + d 2^16, and the pixels take turns at that. Values
   go from the end of a pixel, and slots run backwards, as multiply.S goes from the last pixel to the first. */
#include "thumb/macros.h"

.equ PITCH, 8 * $pixels

.macro aligned_word
    ldr r4, [r1, r2]
    eors r4, r7
    lsrs r5, r4, #8
    ands r4, r6
    ands r5, r6
    add r4, r12
    add r5, r12
    stm r0!, {r4, r5}
    adds r0, #PITCH - 8
    subs r2, #4
.endm

begin_function $kernel
    save r4, r5, r6, r7, lr
    .if $aligned
    load_pairing_constants r12
    mov lr, r2
1:  push {r0}
    stack_grew 4
    subs r2, #4
2:  aligned_word
    blt 3f
    aligned_word
    bge 2b
3:  mov r2, lr
    .else
    mov lr, r2
1:  push {r0}
    stack_grew 4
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
    adds r0, #PITCH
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
    stack_grew -4
    subs r0, #8
    adds r1, r2
    subs r3, #1
    bne 1b
    begin_return 0
    end_return r4, r5, r6, r7
end_function $kernel
