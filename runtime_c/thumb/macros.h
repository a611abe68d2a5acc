/* Assembler macros that all Thumb kernels share. They keep to the instructions of the Cortex-M0. */
#include "arm/function.h"

#ifdef __ASSEMBLER__
/* clang-format off */
/* PUSH cannot reach r8 to r11, so they go through r4 to r7. */
.macro save_registers
    save r4, r5, r6, r7, lr
    mov r4, r8
    mov r5, r9
    mov r6, r10
    mov r7, r11
    push {r4-r7}
    saved r8, r9, r10, r11
.endm

/* Undoes `save_registers` and returns. It follows `begin_return`. */
.macro restore_and_return
    pop {r4-r7}
    stack_grew -16
    .cfi_register r8, r4
    .cfi_register r9, r5
    .cfi_register r10, r6
    .cfi_register r11, r7
    mov r8, r4
    mov r9, r5
    mov r10, r6
    mov r11, r7
    end_return r4, r5, r6, r7
.endm

/* Builds a positive constant byte by byte. A literal pool would keep the code from being execute-only. */
.macro load_constant register, value
    .if (\value) >> 8
    load_constant \register, ((\value) >> 8)
    lsls \register, \register, #8
    .if (\value) & 255
    adds \register, #(\value) & 255
    .endif
    .else
    movs \register, #\value
    .endif
.endm

/* Puts this byte into bytes 0 and 2 of a register. */
.macro load_even_bytes register, byte
    movs \register, #\byte
    lsls \register, \register, #16
    adds \register, #\byte
.endm

/* Loads what splits int8 values into pairs: 0x00FF00FF in r6, 0x80808080 in r7, and -0x00800080 in `offsets`. */
.macro load_pairing_constants offsets
    load_even_bytes r6, 0xFF
    load_even_bytes r4, 0x80
    lsls r7, r4, #8
    adds r7, r4
    negs r4, r4
    mov \offsets, r4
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
