/* Assembler macros that the Helium kernels for mixed layers share. */
#include "helium/macros.h"

#ifdef __ASSEMBLER__
/* clang-format off */
/* ROUNDING is one of the forms of `requantize`, or this: the product is not rounded, and the shift rounds halves up. */
.equ ROUNDS_ONCE, 3
.equ UNSCALED, 4 /* the outputs are the int32 sums */

.macro scale packed, spare, one, vectors:vararg
    .if ROUNDING == ROUNDS_ONCE
    vldrw.u32 \spare, [\packed], #16
    .irp sums, \vectors
    vqdmulh.s32 \sums, \sums, \spare
    .endr
    vldrw.u32 \spare, [\packed], #16
    .irp sums, \vectors
    vrshl.s32 \sums, \sums, \spare
    .endr
    .elseif ROUNDING != UNSCALED
    requantize \packed, \spare, \one, \vectors
    .endif
.endm
/* clang-format on */
#endif
