/* Multiplies every filter of a layer with a block of up to five pixels, and stores the int8 results.

   One multiply gives two products: (a + b 2^16)(v + u 2^16) is a v + (a u + b v) 2^16 in 32 bits. The low half is
   not wanted, and rounding the top half removes it. The top half fits while u and v are not both -128.

   Arguments: r0 the parameters    r1 the block    r2 the output    r3 the number of pixels

   Data: the block is as widen.S leaves it. Each filter is packed as its int32 bias, its weights four to a word, and
   the record with which finish.h scales it.

   Registers: r0 block    r1, r2 two pairs of weights    r5 to r7, r12, lr sums    r8 packed filters
              r9 to r11 constants */
#include "thumb/finish.h"

.equ PIXELS, $pixels
.equ WORDS, $words /* of a filter's weights, or 0 for any number, in passes of UNROLLED */
.equ LOW, $low
.equ HIGH, $high
.equ UNROLLED, $unrolled /* a power of 2 */
/* The bytes of code in `word`: 7 instructions, 7 for each pixel, and one more with 3, with 4 and with 5 pixels. */
.equ WORD_BYTES, 2 * (7 + 7 * PIXELS + (PIXELS + 5) / 8 + PIXELS / 4 + PIXELS / 5)
.equ BLOCK, OWN
.equ BLOCK_END, OWN + 4
.equ ENTRY, OWN + 8
.equ ADVANCE, OWN + 12
.equ FRAME, OWN + 16

.macro products number, sum
    ldm r0!, {r3, r4}
    muls r3, r1, r3
    muls r4, r2, r4
    .if \number < 3 /* the shift leaves the rounding in the carry, which only a low register can take */
    asrs r3, r3, #16
    adcs \sum, r3
    asrs r4, r4, #16
    adcs \sum, r4
    .else
    add_top_halves \sum, r3, r4, r11
    .endif
.endm

/* The word's bytes 0, 1 and 2 are 128 too large, so that none borrows from the next. */
.macro word offset
    .if PIXELS > 2
    mov r3, r8
    ldr r2, [r3, #\offset]
    .else
    ldr r2, [r7, #\offset]
    .endif
    mov r1, r9
    ands r1, r2
    eors r2, r1
    asrs r2, r2, #8
    subs r2, #128
    add r1, r10
    each_pixel products, r5, r6, r7, r12
.endm

.macro words count
    .set AT, 0
    .rept \count
    word AT
    .set AT, AT + 4
    .endr
.endm

.macro start number, sum
    .if \number
    mov \sum, r5
    .endif
.endm

.macro advance bytes
    .if PIXELS > 2
    movs r3, #\bytes
    add r8, r3
    .else
    adds r7, #\bytes
    .endif
.endm

begin_function $kernel
    begin_channels FRAME, 4
    str r1, [sp, #BLOCK]
    .if WORDS == 0 /* the first pass is entered in the middle */
    ldr r2, [r0]
    movs r3, #8 * PIXELS
    muls r3, r2, r3
    adds r3, r1
    str r3, [sp, #BLOCK_END]
    negs r2, r2
    movs r3, #UNROLLED - 1
    ands r2, r3
    movs r3, #WORD_BYTES
    muls r3, r2, r3
    str r3, [sp, #ENTRY]
    lsls r2, r2, #2
    movs r3, #RECORD + 4
    subs r3, r3, r2
    str r3, [sp, #ADVANCE]
    .endif
    load_even_bytes r3, 0xFF
    mov r9, r3
    load_even_bytes r3, 0x80
    negs r3, r3
    mov r10, r3
    .if PIXELS > 3
    movs r3, #1
    lsls r3, r3, #15
    mov r11, r3
    .endif

.Lfilter:
    ldr r0, [sp, #BLOCK]
    mov r7, r8
    ldr r5, [r7, #RECORD]
    .if WORDS
    adds r7, #RECORD + 4
    .else
    ldr r3, [sp, #ADVANCE]
    adds r7, r3
    .endif
    .if PIXELS > 2
    mov r8, r7
    .endif
    each_pixel start, r5, r6, r7, r12
    .if WORDS
    words WORDS
    advance (4 * WORDS)
    .else
    ldr r3, [sp, #ENTRY]
    add pc, r3
    nop /* pc reads as the address after this */
.Lpass:
    words UNROLLED
    .org .Lpass + UNROLLED * WORD_BYTES /* fails if `word` has grown */
    advance (4 * UNROLLED)
    ldr r3, [sp, #BLOCK_END]
    cmp r0, r3
    beq 1f
    b .Lpass
1:
    .endif
    .if PIXELS <= 2
    mov r8, r7
    .endif
    finish r5, r6, r7, r12
    beq 1f
    b .Lfilter
1:  end_channels FRAME, r5, r6, r7, r12
end_function $kernel
