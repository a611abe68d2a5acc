/* Assembler macros that all Thumb kernels share. They keep to the instructions of the Cortex-M0. */
#include "thumb/cpu.h"

#ifdef __ASSEMBLER__
/* clang-format off */
.syntax unified
.thumb

.macro begin_function name
    .section .text.\name, "ax", %progbits
    .global \name
    .type \name, %function
    .p2align 2
\name:
.endm
/* clang-format on */
#endif
