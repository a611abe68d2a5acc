/* Assembler macros that the Helium kernels share. */
#include "arm/function.h"

#ifdef __ASSEMBLER__
/* clang-format off */
/* DWARF numbers d8 to d15 from 264. */
.macro save_registers
    save r4, r5, r6, r7, r8, r9, r10, r11, lr
    vpush {d8-d15}
    stack_grew 64
    .irp number, 264, 265, 266, 267, 268, 269, 270, 271
    .cfi_offset \number, 8 * (\number - 264) - stack_bytes
    .endr
.endm

.macro return locals
    begin_return \locals
    vpop {d8-d15}
    stack_grew -64
    .irp number, 264, 265, 266, 267, 268, 269, 270, 271
    .cfi_restore \number
    .endr
    end_return r4, r5, r6, r7, r8, r9, r10, r11
.endm

/* Needs no literal pool, so that the code can be execute-only. */
.macro load_constant register, value
    movw \register, #(\value) & 0xFFFF
    .if ((\value) >> 16) & 0xFFFF
    movt \register, #((\value) >> 16) & 0xFFFF
    .endif
.endm

/* VRSHL rounds halves up, where TFLM rounds them away from zero. A kernel's ROUNDING is one of these. */
.equ NEVER_NEGATIVE, 0   /* no negative value gets past the clamp */
.equ ROUNDS_NEGATIVES, 1 /* a negative value first loses 1: VQDMLAH by a register that holds 1 adds its sign */
.equ SHIFTS_LEFT, 2      /* the same in lanes that shift right; the others shift left before they multiply */

/* Scales each vector of sums by what comes next in `packed`: any left shifts, multipliers, right shifts. */
.macro requantize packed, spare, one, vectors:vararg
    .if ROUNDING == SHIFTS_LEFT
    vldrw.u32 \spare, [\packed], #16
    .irp sums, \vectors
    vshl.s32 \sums, \sums, \spare
    .endr
    .endif
    vldrw.u32 \spare, [\packed], #16
    .irp sums, \vectors
    vqrdmulh.s32 \sums, \sums, \spare
    .endr
    .irp sums, \vectors
    .if ROUNDING == ROUNDS_NEGATIVES
    vqdmlah.s32 \sums, \sums, \one
    .elseif ROUNDING == SHIFTS_LEFT
    vldrw.u32 \spare, [\packed]
    vand \spare, \spare, \sums
    vqdmlah.s32 \sums, \spare, \one
    .endif
    .endr
    vldrw.u32 \spare, [\packed], #16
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
