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

/* Scales each vector of sums by the multipliers and shifts that come next in `stream`. VRSHL rounds halves up, so
   with `sign_fix` a negative value first loses 1: VQDMLAH by the register `one` adds its sign. */
.macro requantize stream, spare, sign_fix, one, vectors:vararg
    vldrw.u32 \spare, [\stream], #16
    .irp sums, \vectors
    vqrdmulh.s32 \sums, \sums, \spare
    .if \sign_fix
    vqdmlah.s32 \sums, \sums, \one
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
