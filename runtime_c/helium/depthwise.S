/* The products of two taps are added in 16 bits, which holds unless both weights are -128, and only then widened.

   With 16 lanes, q0 to q3 sum the channels 4i, 4i + 2, 4i + 1 and 4i + 3. With 8, q0 and q1 sum 2i and 2i + 1. */
#include "helium/channels.h"

.equ TAPS, $taps
.equ LANES, $lanes
.equ MASKED, $masked
.equ ROUNDING, $rounding
.equ CLAMPS, $clamps

.macro load_tap pointer
    add \pointer, r8
    .if LANES == 16
    access MASKED, vldrb, u8, q4, [\pointer]
    .else
    access MASKED, vldrb, s16, q4, [\pointer]
    .endif
.endm

.macro first_tap
    load_tap r4
    .if LANES == 16
    vldrb.u8 q5, [r6], #16
    vmullb.s8 q6, q4, q5
    vmullt.s8 q7, q4, q5
    .else
    vldrb.s16 q5, [r6], #8
    vmul.i16 q6, q4, q5
    .endif
.endm

.macro second_tap
    load_tap r5
    .if LANES == 16
    vldrb.u8 q5, [r6]
    vmullb.s8 q5, q4, q5
    vadd.i16 q6, q6, q5
    vldrb.u8 q5, [r6], #16 /* again, for want of a ninth register */
    vmullt.s8 q5, q4, q5
    vadd.i16 q7, q7, q5
    .else
    vldrb.s16 q5, [r6], #8
    vmul.i16 q5, q4, q5
    vadd.i16 q6, q6, q5
    .endif
.endm

/* VQDMLAH by 2^15 adds the top half of each word. */
.macro widen products, bottoms, tops
    vqdmlah.s32 \tops, \products, r11
    vmovlb.s16 \products, \products
    vadd.i32 \bottoms, \bottoms, \products
.endm

.macro accumulate
    widen q6, q0, q1
    .if LANES == 16
    widen q7, q2, q3
    .endif
.endm

.macro two_taps
    ldrd r4, r5, [r7], #8
    first_tap
    second_tap
    accumulate
.endm

.macro narrow bottoms, tops
    requantize r6, q4, r4, \bottoms
    requantize r6, q4, r4, \tops
    vqmovnb.s32 \bottoms, \bottoms
    vqmovnt.s32 \bottoms, \tops
    vqadd.s16 \bottoms, \bottoms, r12
.endm

begin_function $kernel
    mov r11, #1 << 15
    ldr r12, [r0, #OWN]
    begin_groups MASKED, $lane_bits
    vldrw.u32 q0, [r6], #16
    vldrw.u32 q1, [r6], #16
    .if LANES == 16
    vldrw.u32 q2, [r6], #16
    vldrw.u32 q3, [r6], #16
    .endif
    mov r7, r1
    .if TAPS < 12
    .rept TAPS / 2
    two_taps
    .endr
    .else
    movw lr, #TAPS / 2
1:  two_taps
    le lr, 1b
    .endif
    .if TAPS % 2
    ldr r4, [r7]
    first_tap
    accumulate
    .endif

    .if ROUNDING != PLAIN
    movs r4, #1
    .endif
    narrow q0, q1
    vqmovnb.s16 q0, q0
    .if LANES == 16
    narrow q2, q3
    vqmovnt.s16 q0, q2
    .endif
    .if CLAMPS
    ldrd r4, r5, [r0, #OWN + 4]
    vdup.8 q4, r4
    vmax.s8 q0, q0, q4
    vdup.8 q4, r5
    vmin.s8 q0, q0, q4
    .endif
    .if LANES == 16
    access MASKED, vstrb, 8, q0, [r2]
    .else
    access MASKED, vstrb, 16, q0, [r2]
    .endif
    end_groups LANES
.size $kernel, . - $kernel
