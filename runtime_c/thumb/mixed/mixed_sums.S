/* Adds the products of a window with a block of four or eight filters to their sums.

   Arguments: r0 the sums    r1 the window    r2 the weights    r3 the number of values

   Data: each value has a word of weights: four int8 ones, or eight unsigned ones of 4 bits. With 8-bit values, filters
   f and f + 4 share a multiplication, whose halves hold the sums of a run of 16 values.

   Registers: r0 a byte index, which rises to 0    r1 the run's end    r2 weights    r3 one value    r4 a word of weights
              r5 a product    r8 to r11 sums    r6, r7, r12, lr four more, or a mask, the sums' address and the values left */
#include "thumb/macros.h"

.equ FILTERS, $filters
.equ HALVES, $halves
.equ BYTES, $value_bytes

.macro product sum, extraction:vararg
    \extraction
    .if HALVES
    ands r5, r6
    .endif
    muls r5, r3, r5
    add \sum, r5
.endm

.macro nibble sum, index
    lsls r5, r4, #28 - 4 * \index
    product \sum, lsrs r5, r5, #28
.endm

.macro value
    $load r3, [r1, r0]
    ldm r2!, {r4}
    .if HALVES
    product r8, movs r5, r4
    product r9, lsrs r5, r4, #4
    product r10, lsrs r5, r4, #8
    product r11, lsrs r5, r4, #12
    .elseif FILTERS == 4
    product r8, sxtb r5, r4
    product r11, asrs r5, r4, #24
    rev16 r4, r4
    product r9, sxtb r5, r4
    product r10, asrs r5, r4, #24
    .else
    nibble r8, 0
    nibble r9, 1
    nibble r10, 2
    nibble r11, 3
    nibble r12, 4
    nibble lr, 5
    nibble r6, 6
    product r7, lsrs r5, r4, #28
    .endif
    adds r0, #BYTES
.endm

/* Goes through the next r3 values, two at a time. */
.macro run
    lsls r0, r3, #BYTES - 1
    adds r1, r0
    negs r0, r0
    lsrs r3, r3, #1
    bcs 2f
1:  value
2:  value
    bne 1b
.endm

.macro add_to index, part
    ldr r3, [r7, #4 * (\index)]
    adds r3, \part
    str r3, [r7, #4 * (\index)]
.endm

begin_function $kernel
    save_registers
    .if HALVES
    movs r7, r0
    load_even_bytes r6, 0x0F
.Lrun:
    movs r4, #0
    .irp sum, r8, r9, r10, r11, r12
    mov \sum, r4
    .endr
    cmp r3, #16
    bls 3f
    subs r3, #16
    mov r12, r3
    movs r3, #16
3:  run
    .set filter, 0
    .irp sum, r8, r9, r10, r11
    mov r4, \sum
    sxth r5, r4
    subs r4, r5
    asrs r4, r4, #16
    add_to filter, r5
    add_to (filter + 4), r4
    .set filter, filter + 1
    .endr
    mov r3, r12
    cmp r3, #0
    bne .Lrun
    .else
    push {r0}
    stack_grew 4
    ldm r0!, {r4-r7}
    mov r8, r4
    mov r9, r5
    mov r10, r6
    mov r11, r7
    .if FILTERS == 8
    ldm r0!, {r4-r7}
    mov r12, r4
    mov lr, r5
    .endif
    run
    pop {r0}
    stack_grew -4
    mov r2, r8
    mov r3, r9
    mov r4, r10
    mov r5, r11
    stm r0!, {r2-r5}
    .if FILTERS == 8
    mov r4, r12
    mov r5, lr
    stm r0!, {r4-r7}
    .endif
    .endif
    begin_return 0
    restore_and_return
end_function $kernel
