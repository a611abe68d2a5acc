/* Multiplies every filter of a mixed layer with windows, four filters by one or two windows at a time, and stores the
   results. A last block of filters that would be short overlaps the one before instead.

   Arguments: r0 the matrix    r1 the windows    r2 the output    r3 the number of windows, or of pairs of them

   Data: a window is DEPTH values of BITS bits. A block of the matrix holds four int32 biases, the weights of each
   filter for one vector of values in turn with a shorter last piece, and their scaling. With int4 weights, two filters
   share each byte. With uint8 values the weights are uint8 too. Sums that are not scaled have no bias either.

   If the weights lack an offset, it is multiplied with the sum of each window once, and added to all of its sums.

   Registers: r1 weights    r3, r9 the windows    r7 output    r0, r2, r4, r6 and r8, r10, r12, lr sums
              q0, q1 values    q2, q3 weights    q5 zero point    q6, q7 clamp */
#include "helium/mixed/mixed_macros.h"

.equ PIXELS, $pixels
.equ DEPTH, $depth
.equ BITS, $bits
.equ NIBBLES, $nibbles
.equ OFFSET, $offset
.equ UNROLLED, $unrolled
.equ ROUNDING, $rounding
.equ SIZE, $size /* the bytes in an output */
.equ LANES, 128 / BITS
.equ TAIL, DEPTH % LANES
.equ WHOLE, DEPTH / LANES

/* The stack frame. */
.equ WINDOW, 0
.equ COUNT, 4
.equ PIXEL_BYTES, 8
.equ BLOCKS, 12
.equ WEIGHT_OFFSET, 16
.equ ADVANCE, 20
.equ GROUP_BYTES, 24
.equ LAST_OUTPUT, 28
.equ CORRECTIONS, 32
.equ FRAME, 40

/* A last, short vector is filled up with zeros. */
.macro load_values lanes
    .if \lanes < LANES
    access 1, vldrb, u8, q0, [r3]
    .if PIXELS == 2
    access 1, vldrb, u8, q1, [r9]
    .endif
    .else
    vldrb.u8 q0, [r3], #16
    .if PIXELS == 2
    vldrb.u8 q1, [r9], #16
    .endif
    .endif
.endm

.macro filter left, right, weights
    vmladava.$type \left, q0, \weights
    .if PIXELS == 2
    vmladava.$type \right, q1, \weights
    .endif
.endm

/* In a short vector the load runs on into other packed bytes, which meet values of 0. */
.macro two_filters lanes, low_left, low_right, high_left, high_right
    vldrb.s$bits q2, [r1], #\lanes
    .if NIBBLES
    vshl.i$bits q3, q2, #BITS - 4
    vshr.s$bits q2, q2, #4
    filter \high_left, \high_right, q2
    vshr.s$bits q3, q3, #BITS - 4
    filter \low_left, \low_right, q3
    .else
    filter \low_left, \low_right, q2
    vldrb.s$bits q3, [r1], #\lanes
    filter \high_left, \high_right, q3
    .endif
.endm

.macro multiply lanes
    load_values \lanes
    two_filters \lanes, r0, r8, r2, r10
    two_filters \lanes, r4, r12, r6, lr
.endm

.macro add_up lanes
    load_values \lanes
    vaddva.$type r0, q0
    .if PIXELS == 2
    vaddva.$type r2, q1
    .endif
.endm

.macro whole_window action
    ldr r3, [sp, #WINDOW]
    .if PIXELS == 2
    add r9, r3, r5
    .endif
    .if WHOLE < 2 * UNROLLED
    .rept WHOLE
    \action LANES
    .endr
    .else
    load_constant r11, (WHOLE / UNROLLED)
1:  .rept UNROLLED
    \action LANES
    .endr
    subs r11, #1
    bne 1b
    .rept WHOLE % UNROLLED
    \action LANES
    .endr
    .endif
    .if TAIL
    \action TAIL
    .endif
.endm

.macro store sums, pointer
    .if ROUNDING == UNSCALED
    vstrw.32 \sums, [\pointer], #16
    .exitm
    .endif
    vadd.i32 \sums, \sums, q5
    vmax.s32 \sums, \sums, q6
    vmin.s32 \sums, \sums, q7
    .if SIZE == 1
    vstrb.32 \sums, [\pointer], #4
    .else
    vstrh.32 \sums, [\pointer], #8
    .endif
.endm

begin_function $kernel
    save_registers
    ldm r0, {r4-r11}
    vdup.32 q5, r5
    vdup.32 q6, r6
    vdup.32 q7, r7
    sub sp, #FRAME - LAST_OUTPUT
    stack_grew (FRAME - LAST_OUTPUT)
    push {r1, r3, r4, r8-r11}
    stack_grew 28
    mov r5, r10
    mov r7, r2
    .if TAIL
    movs r0, #TAIL * BITS / 8
    vctp.8 r0
    .endif

.Lwindows: /* r11 is the bytes that a window gets in the output */
    add r4, r7, r11
    subs r4, #4 * SIZE
    str r4, [sp, #LAST_OUTPUT]
    .if OFFSET
    movs r0, #0
    movs r2, #0
    whole_window add_up
    ldr r4, [sp, #WEIGHT_OFFSET]
    muls r0, r4
    muls r2, r4
    strd r0, r2, [sp, #CORRECTIONS]
    .endif
    ldr r1, [sp, #BLOCKS]

.Lblock:
    .if ROUNDING == UNSCALED
    .irp sum, r0, r2, r4, r6, r8, r10, r12, lr
    movs \sum, #0
    .endr
    .else
    .if PIXELS == 2
    ldm r1, {r8, r10, r12, lr}
    .endif
    ldm r1!, {r0, r2, r4, r6}
    .endif
    whole_window multiply
    .if NIBBLES && DEPTH % 2
    adds r1, #2
    .endif
    vmov q2[2], q2[0], r0, r4
    vmov q2[3], q2[1], r2, r6
    .if OFFSET
    ldrd r2, r4, [sp, #CORRECTIONS]
    vadd.i32 q2, q2, r2
    .endif
    .if ROUNDING == ROUNDS_NEGATIVES || ROUNDING == SHIFTS_LEFT
    movs r0, #1
    .endif
    .if PIXELS == 2
    vmov q3[2], q3[0], r8, r12
    vmov q3[3], q3[1], r10, lr
    .if OFFSET
    vadd.i32 q3, q3, r4
    .endif
    scale r1, q4, r0, q2, q3
    ldr r6, [sp, #PIXEL_BYTES]
    add r6, r7
    store q3, r6
    .else
    scale r1, q4, r0, q2
    .endif
    store q2, r7
    ldr r4, [sp, #LAST_OUTPUT]
    subs r0, r7, r4
    bls .Lblock
    cmp r0, #4 * SIZE
    itt lo
    movlo r7, r4
    blo .Lblock

    ldm sp, {r0, r2, r4}
    ldr r11, [sp, #GROUP_BYTES]
    add r7, r7, r4, lsl #PIXELS - 1
    sub r7, r11
    add r0, r0, r5, lsl #PIXELS - 1
    subs r2, #1
    strd r0, r2, [sp, #WINDOW]
    bne .Lwindows
    return FRAME
end_function $kernel
