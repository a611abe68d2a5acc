/* Multiplies every filter of a layer with each int8 pixel, and stores the int8 results. It works on four filters by
   two pixels, since VMLADAVA can add only to the eight even registers.

   Arguments: r0 the parameters    r1 the pixels    r2 the output    r3 the number of pixels

   Data: a pixel is DEPTH bytes. Each four filters are packed as their int32 biases, 16 weights of each filter in
   vector with a shorter last piece, and their scaling.

   Registers: r1 packed filters    r3, r9 the pixels    r7, r5 their outputs    r11 filters left
              q5 zero point        q6, q7 clamp */
#include "helium/macros.h"

.equ DEPTH, $depth
.equ PARTIAL, $partial /* the filters are no multiple of 4 */
.equ COMPACT, $compact /* one pixel at a time, for less code */
.equ ROUNDING, $rounding
.equ TAIL, DEPTH % 16
.equ WHOLE, DEPTH / 16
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
.macro load_inputs pixels, bytes, offset
    .if \bytes < 16 && \pixels == 2
    vpstt
    vldrbt.u8 q0, [r3, #\offset]
    vldrbt.u8 q1, [r9, #\offset]
    .elseif \bytes < 16
    vpst
    vldrbt.u8 q0, [r3, #\offset]
    .elseif DEPTH > 128
    vldrb.u8 q0, [r3], #16
    .if \pixels == 2
    vldrb.u8 q1, [r9], #16
    .endif
    .else
    vldrb.u8 q0, [r3, #\offset]
    .if \pixels == 2
    vldrb.u8 q1, [r9, #\offset]
    .endif
    .endif
.endm

/* In a short vector the load runs on into other packed bytes, which meet inputs of 0. */
.macro filter pixels, bytes, first, second
    vldrb.u8 q2, [r1], #\bytes
    vmladava.s8 \first, q0, q2
    .if \pixels == 2
    vmladava.s8 \second, q1, q2
    .endif
.endm

.macro vector pixels, bytes
    .if DEPTH > 128
    load_inputs \pixels, \bytes, 0
    .elseif DEPTH > 16
    load_inputs \pixels, \bytes, AT
    .set AT, AT + 16
    .endif
    filter \pixels, \bytes, r0, r8
    filter \pixels, \bytes, r2, r10
    filter \pixels, \bytes, r4, r12
    filter \pixels, \bytes, r6, lr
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
    .if \pixels == 2
    ldm r1, {r8, r10, r12, lr}
    .endif
    ldm r1!, {r0, r2, r4, r6}
    .if WHOLE < 10
    .rept WHOLE
    vector \pixels, 16
    .endr
    .else
    str r11, [sp, #SAVED]
    load_constant r11, (WHOLE / 4)
3:  .rept 4
    vector \pixels, 16
    .endr
    subs r11, #1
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

.macro all_filters pixels
    .if DEPTH <= 16
    load_inputs \pixels, DEPTH, 0
    .endif
2:  sum \pixels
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
    .else
    requantize r1, q4, r0, q2
    .endif
    store q2, r7
    .if PARTIAL && DEPTH > 16
    mask_tail
    .endif
    .if DEPTH > 128
    advance r3, (-16 * WHOLE)
    .if \pixels == 2
    advance r9, (-16 * WHOLE)
    .endif
    .endif
    subs r11, #4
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
