/* Assembler macros that all Thumb kernels share. They keep to the instructions of the Cortex-M0. */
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

/* Adds the top halves of two words, each rounded, to any register. `half` holds 2^15. */
.macro add_top_halves sum, first, second, half
    add \first, \half
    asrs \first, \first, #16
    asrs \second, \second, #16
    adcs \first, \second
    add \sum, \first
.endm
/* clang-format on */
#endif
