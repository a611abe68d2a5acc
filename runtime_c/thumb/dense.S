/* Computes a fully connected layer on one int8 vector, up to four filters at a time. Each multiply gives two
   products, as in multiply.S, but the values are made into pairs on the way, so no scratch is needed.

   Arguments: r0 the parameters    r1 the vector    r2 the output

   Data: each group of filters is packed as their int32 biases, a word of weights of each filter in turn, and the
   record with which finish.h scales each. The weights are stored 128 too large. If all filters have one record, it
   comes once, before the groups.

   Registers: r0 input    r1 packed filters    r2, r3 values    r4, r5 weights    r6 to r9 constants
              r10 to r12, lr sums */
#include "thumb/finish.h"

.equ PIXELS, 1
.equ FILTERS, $filters
.equ LOW, $low
.equ HIGH, $high
.equ SHARED_RECORD, $shared
.equ INPUT, OWN
.equ INPUT_END, OWN + 4
.equ SUMS, OWN + 8
.equ FRAME, OWN + 24
.equ THE_RECORD, STEPS /* which one pixel leaves unused */
.equ NEXT_GROUP, STEPS + 4

.macro each_filter action
    .set FILTER, 0
    .irp sum, r10, r11, r12, lr
    .if FILTER < FILTERS
    \action \sum
    .endif
    .set FILTER, FILTER + 1
    .endr
.endm

/* From a word whose bytes are all 128 too large. */
.macro pairs even, odd
    lsrs \odd, \even, #8
    ands \even, r6
    ands \odd, r6
    add \even, r9
    add \odd, r9
.endm

.macro start sum
    ldm r1!, {r4}
    mov \sum, r4
.endm

.macro products sum
    ldm r1!, {r4}
    pairs r4, r5
    muls r4, r2, r4
    muls r5, r3, r5
    add_top_halves \sum, r4, r5, r8
.endm

.macro spill sum
    mov r4, \sum
    str r4, [sp, #SUMS + 4 * (FILTERS - 1 - FILTER)]
.endm

begin_function $kernel
    begin_channels FRAME
    str r1, [sp, #INPUT]
    ldr r0, [r0]
    adds r0, r1
    str r0, [sp, #INPUT_END]
    load_pairing_constants r9
    .if SHARED_RECORD
    mov r1, r8
    adds r1, #RECORD
    str r1, [sp, #THE_RECORD]
    adds r1, #RECORD
    str r1, [sp, #NEXT_GROUP]
.Lgroup:
    ldr r1, [sp, #NEXT_GROUP]
    .else
.Lgroup:
    mov r1, r8
    adds r1, #RECORD
    .endif
    each_filter start
    ldr r0, [sp, #INPUT]
    load_constant r4, (1 << 15)
    mov r8, r4
1:  ldm r0!, {r2}
    eors r2, r7
    pairs r2, r3
    each_filter products
    ldr r2, [sp, #INPUT_END]
    cmp r0, r2
    bne 1b

    each_filter spill
    .if SHARED_RECORD
    str r1, [sp, #NEXT_GROUP]
    ldr r1, [sp, #THE_RECORD]
    .endif
    mov r8, r1
    add r4, sp, #SUMS + 4 * (FILTERS - 1)
.Lnext:
    mov r10, r4
    ldr r5, [r4]
    finish r5
    beq 2f
    add r3, sp, #SUMS
    cmp r3, r10
    bne 3f
    b .Lgroup
3:
    .if !SHARED_RECORD
    movs r4, #RECORD
    add r8, r4
    .endif
    mov r4, r10
    subs r4, #4
    b .Lnext
2:  end_channels FRAME, r5
end_function $kernel
