/* Assembler macros that the Helium kernels share. */
#ifdef __ASSEMBLER__
/* clang-format off */
.syntax unified
.thumb

.macro label_function name
    .section .text.\name, "ax", %progbits
    .global \name
    .type \name, %function
    .p2align 2
\name:
.endm

/* The frame is 100 bytes, so a fifth argument is at sp + 100. */
.macro begin_function name
    label_function \name
    push {r4-r11, lr}
    vpush {d8-d15}
.endm

.macro return
    vpop {d8-d15}
    pop {r4-r11, pc}
.endm

/* VRSHL rounds halves up, where TFLM rounds them away from zero. A kernel's ROUNDING is one of these. */
.equ PLAIN, 0   /* no negative value gets past the clamp */
.equ SIGNED, 1  /* a negative value first loses 1: VQDMLAH by a register that holds 1 adds its sign */
.equ CAREFUL, 2 /* only in the lanes that shift right; the others shift left before they multiply */

/* Scales each vector of sums by what comes next in `stream`: left shifts if CAREFUL, multipliers, right shifts. */
.macro requantize stream, spare, one, vectors:vararg
    .if ROUNDING == CAREFUL
    vldrw.u32 \spare, [\stream], #16
    .irp sums, \vectors
    vshl.s32 \sums, \sums, \spare
    .endr
    .endif
    vldrw.u32 \spare, [\stream], #16
    .irp sums, \vectors
    vqrdmulh.s32 \sums, \sums, \spare
    .endr
    .irp sums, \vectors
    .if ROUNDING == SIGNED
    vqdmlah.s32 \sums, \sums, \one
    .elseif ROUNDING == CAREFUL
    vldrw.u32 \spare, [\stream]
    vand \spare, \spare, \sums
    vqdmlah.s32 \sums, \spare, \one
    .endif
    .endr
    vldrw.u32 \spare, [\stream], #16
    .irp sums, \vectors
    vrshl.s32 \sums, \sums, \spare
    .endr
.endm

/* A load or store, of the lanes in P0 only if `masked`. A masked load gives 0 in the others. */
.macro access masked, name, size, operands:vararg
    .if \masked
    vpst
    \name\()t.\size \operands
    .else
    \name\().\size \operands
    .endif
.endm
/* clang-format on */
#endif
