/* Multiplies every filter of a layer with each int8 pixel, and stores the int8 results. It works on four filters by
   two pixels, since VMLADAVA can add only to the eight even registers.

   A vector instruction takes two cycles, and its neighbour starts in the second only if it uses another unit. So each
   load follows a VMLADAVA, and 16 values take 16 cycles. For that, a vector leaves its last VMLADAVA to the next.

   Arguments: r0 the parameters    r1 the pixels    r2 the output    r3 the number of pixels

   Data: a pixel is DEPTH bytes. Each four filters are packed as their int32 biases, 16 weights of each filter in
   turn with a shorter last piece, and their scaling.

   Registers: r1 packed filters    r3, r9 the pixels    r7, r5 their outputs    r11 filters left
              q5 zero point        q6, q7 clamp */
#include "helium/macros.h"

.equ DEPTH, $depth
.equ PARTIAL, $partial /* the filters are no multiple of 4 */
.equ COMPACT, $compact /* one pixel at a time, for less code */
.equ ROUNDING, $rounding
.equ TAIL, DEPTH % 16
.equ WHOLE, DEPTH / 16
.equ LOOPS, WHOLE >= 10
.equ SKEWED, DEPTH > 16 && !PARTIAL && ROUNDING != SHIFTS_LEFT /* the others have no register or flags to spare */
.equ PACKED, 0
.equ FILTERS, 4
.equ PIXELS, 8
.equ SAVED, 12

.macro mask_tail
    .if TAIL
    movs r0, #TAIL
    vctp.8 r0
    .endif
.endm

/* Past a depth of 128 the offsets do not reach, and the pointers move instead. */
.macro load_inputs inputs, pointer, bytes
    .if \bytes < 16
    access 1, vldrb, u8, \inputs, [\pointer, #AT]
    .elseif DEPTH > 128
    vldrb.u8 \inputs, [\pointer], #16
    .else
    vldrb.u8 \inputs, [\pointer, #AT]
    .endif
.endm

/* In a short vector the load runs on into other packed bytes, which meet inputs of 0. */
.macro filter bytes, sum
    vldrb.u8 q2, [r1], #\bytes
    vmladava.s8 \sum, q0, q2
.endm

.macro right_pixel pixels, sum
    .if \pixels == 2
    vmladava.s8 \sum, q1, q2
    .endif
.endm

/* `meanwhile` is a scalar instruction, which is free between two VMLADAVAs. */
.macro vector pixels, bytes, meanwhile
    .if STARTED
    load_inputs q0, r3, \bytes
    right_pixel \pixels, lr
    .endif
    filter \bytes, r0
    .if DEPTH > 16 && \pixels == 2
    load_inputs q1, r9, \bytes
    .endif
    right_pixel \pixels, r8
    filter \bytes, r2
    right_pixel \pixels, r10
    filter \bytes, r4
    \meanwhile
    right_pixel \pixels, r12
    filter \bytes, r6
    .set STARTED, 1
    .if DEPTH <= 128
    .set AT, AT + 16
    .endif
.endm

.macro advance register, bytes
    .if \bytes >= 0 && \bytes < 4096
    addw \register, \register, #\bytes
    .elseif \bytes < 0 && \bytes > -4096
    subw \register, \register, #-(\bytes)
    .else
    load_constant r8, (\bytes)
    add \register, r8
    .endif
.endm

.macro sum pixels
    .set AT, 0
    .set STARTED, 0
    .if DEPTH > 16 && !LOOPS
    load_inputs q0, r3, 16
    .endif
    .if \pixels == 2
    ldm r1, {r8, r10, r12, lr}
    .endif
    ldm r1!, {r0, r2, r4, r6}
    .if !LOOPS
    .rept WHOLE
    vector \pixels, 16
    .endr
    .else
    str r11, [sp, #SAVED]
    load_constant r11, (WHOLE / 4)
    .if \pixels == 2
    vmov.i8 q2, #0 /* the first pass has no weights left over */
    .endif
    .set STARTED, 1
3:  .rept 3
    vector \pixels, 16
    .endr
    vector \pixels, 16, "subs r11, #1"
    bne 3b
    ldr r11, [sp, #SAVED]
    .rept WHOLE % 4
    vector \pixels, 16
    .endr
    .endif
    .if TAIL
    vector \pixels, TAIL
    .endif
.endm

.macro store sums, pointer
    vadd.i32 \sums, \sums, q5
    vmax.s32 \sums, \sums, q6
    vmin.s32 \sums, \sums, q7
    access PARTIAL, vstrb, 32, \sums, [\pointer], #4
.endm

.macro rewind pointer
    .if DEPTH > 128
    advance \pointer, (-16 * WHOLE)
    .endif
.endm

.macro finish pixels
    right_pixel \pixels, lr
    vmov q2[2], q2[0], r0, r4
    vmov q2[3], q2[1], r2, r6
    .if ROUNDING != NEVER_NEGATIVE
    movs r0, #1
    .endif
    .if PARTIAL
    vctp.32 r11
    .endif
    .if \pixels == 2
    vmov q3[2], q3[0], r8, r12
    vmov q3[3], q3[1], r10, lr
    requantize r1, q4, r0, q2, q3
    store q3, r5
    rewind r9
    .else
    requantize r1, q4, r0, q2
    .endif
    store q2, r7
    .if PARTIAL && DEPTH > 16
    mask_tail
    .endif
    rewind r3
    subs r11, #4
.endm

/* The same for two pixels, with the right one's multiplications and the scalar work between the left one's steps. */
.macro skewed_finish
    vldrw.u32 q4, [r1], #16
    right_pixel 2, lr
    vmov q2[2], q2[0], r0, r4
    vmov q2[3], q2[1], r2, r6
    vmov q3[2], q3[0], r8, r12
    vmov q3[3], q3[1], r10, lr
    .if ROUNDING == ROUNDS_NEGATIVES
    movs r0, #1
    .endif
    vqrdmulh.s32 q2, q2, q4
    .if ROUNDING == ROUNDS_NEGATIVES
    vqdmlah.s32 q2, q2, r0
    .endif
    vldrw.u32 q0, [r1], #16
    vrshl.s32 q2, q2, q0
    vqrdmulh.s32 q3, q3, q4
    vadd.i32 q2, q2, q5
    .if ROUNDING == ROUNDS_NEGATIVES
    vqdmlah.s32 q3, q3, r0
    .endif
    vmax.s32 q2, q2, q6
    rewind r3
    vmin.s32 q2, q2, q7
    vstrb.32 q2, [r7], #4
    vrshl.s32 q3, q3, q0
    rewind r9
    vadd.i32 q3, q3, q5
    subs r11, #4
    vmax.s32 q3, q3, q6
    vmin.s32 q3, q3, q7
    vstrb.32 q3, [r5], #4
.endm

.macro all_filters pixels
    .if DEPTH <= 16
    .set AT, 0
    load_inputs q0, r3, DEPTH
    .if \pixels == 2
    load_inputs q1, r9, DEPTH
    .endif
    .endif
2:  sum \pixels
    .if SKEWED && \pixels == 2
    skewed_finish
    .else
    finish \pixels
    .endif
    bgt 2b
.endm

begin_function $kernel
    save_registers
    ldm r0, {r4-r8}
    vdup.32 q5, r6
    vdup.32 q6, r7
    vdup.32 q7, r8
    sub sp, #20
    stack_grew 20
    strd r4, r5, [sp, #PACKED]
    mov r7, r2
    .if COMPACT
    mov r9, r3
    mov r3, r1
1:  mask_tail
    ldrd r1, r11, [sp, #PACKED]
    all_filters 1
    advance r3, DEPTH
    add r7, r11
    subs r9, #1
    bne 1b
    .else
    mask_tail
    subs r2, r3, #2
    mov r3, r1
    blt 4f
1:  str r2, [sp, #PIXELS]
    ldrd r1, r11, [sp, #PACKED]
    add r5, r7, r11
    mov r9, r3
    advance r9, DEPTH
    all_filters 2
    advance r3, (2 * DEPTH)
    add r7, r5, r11 /* the filters left are now 0, or what a partial group overshot */
    .if PARTIAL && DEPTH <= 16
    mask_tail
    .endif
    ldr r2, [sp, #PIXELS]
    subs r2, #2
    bge 1b
4:  lsls r2, #31
    beq 5f
    ldrd r1, r11, [sp, #PACKED]
    all_filters 1
    .endif
5:  return 20
end_function $kernel
