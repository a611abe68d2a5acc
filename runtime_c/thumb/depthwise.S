/* Computes a depthwise convolution for a block of up to five int8 pixels, one channel after another.

   Arguments: r0 the parameters    r2 the output              stack  an offset that is added to every tap's address
              r1 the taps          r3 the number of pixels

   Data: the taps are a table of addresses, by tap and then by pixel from the last to the first. Each channel is
   packed as its int32 bias, its int8 weights in whole words, and the record with which finish.h scales it.

   Registers: r0 taps    r1 offset and channel    r2 weights    r3 one weight    r9 to r12, lr sums */
#include "thumb/finish.h"

.equ PIXELS, $pixels
.equ TAPS, $taps
.equ UNROLLED, $unrolled /* a divisor of TAPS */
.equ LOW, $low
.equ HIGH, $high
.equ TABLE, OWN
.equ TABLE_END, OWN + 4
.equ ORIGIN, OWN + 8 /* an output's address less this is the index of the next channel */
.equ FRAME, OWN + 16

.macro product tap, sum
    ldrsb \tap, [\tap, r1]
    muls \tap, r3, \tap
    add \sum, \tap
.endm

.macro tap offset
    ldrb r3, [r2, #\offset]
    sxtb r3, r3
    .if PIXELS > 4
    ldm r0!, {r4}
    product r4, lr
    .endif
    .if PIXELS > 3
    ldm r0!, {r4-r7}
    product r4, r12
    .elseif PIXELS == 3
    ldm r0!, {r5-r7}
    .elseif PIXELS == 2
    ldm r0!, {r6, r7}
    .else
    ldm r0!, {r7}
    .endif
    .if PIXELS > 2
    product r5, r11
    .endif
    .if PIXELS > 1
    product r6, r10
    .endif
    product r7, r9
.endm

.macro start number, sum
    mov \sum, r3
.endm

begin_function $kernel
    mov r12, r2
    begin_channels FRAME
    str r1, [sp, #TABLE]
    .if UNROLLED < TAPS
    movs r3, #(TAPS * PIXELS) >> 8
    lsls r3, r3, #8
    adds r3, #(TAPS * PIXELS) & 255
    lsls r3, r3, #2
    adds r3, r1
    str r3, [sp, #TABLE_END]
    .endif
    ldr r1, [sp, #stack_bytes]
    mov r3, r12
    subs r3, r3, r1
    subs r3, #1
    str r3, [sp, #ORIGIN]

.Lchannel:
    ldr r0, [sp, #TABLE]
    mov r2, r8
    ldr r3, [r2, #RECORD]
    adds r2, #RECORD + 4
    each_pixel start, r9, r10, r11, r12
.Lpass:
    .set AT, 0
    .rept UNROLLED
    tap AT
    .set AT, AT + 1
    .endr
    .if UNROLLED < TAPS
    adds r2, #UNROLLED
    ldr r3, [sp, #TABLE_END]
    cmp r0, r3
    beq 1f
    b .Lpass
1:  adds r2, #(-TAPS & 3)
    .else
    adds r2, #(TAPS + 3) & ~3
    .endif
    mov r8, r2
    finish r9, r10, r11, r12
    beq 1f
    ldr r1, [sp, #ORIGIN]
    subs r1, r0, r1
    b .Lchannel
1:  end_channels FRAME, r9, r10, r11, r12
end_function $kernel
