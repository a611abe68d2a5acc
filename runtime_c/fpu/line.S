/* Computes a line of output pixels in float, for a convolution, a dense layer or a pool. It takes PIXELS pixels and
   FILTERS output channels at a time, and the last few pixels one by one. The header that it includes does the arithmetic.

   Arguments: r0 the struct of line.h    r1 the first pixel's first input    r2 the output    r3 the number of pixels

   Data: a block of weights holds those of FILTERS filters, by position in the filter and then by filter. Their scales
   follow if they are int8, and then their biases. If the last block would be short, it overlaps the one before.

   Registers: r1 weights    r2 output    r3 rows left    r4 to r7 each pixel's input    r8 the block's first channel
              r9 taps left, or the distance between taps    lr steps left */
#include "fpu/$unit.h"

.equ PRODUCT, 0
.equ DEPTHWISE, 1
.equ AVERAGE, 2
.equ MAXIMUM, 3

.equ OPERATION, $operation
.equ PIXELS, $pixels
.equ FILTERS, $filters
.equ VECTORS, (FILTERS + 3) / 4
.equ WEIGHT_BYTES, $weight_bytes
.equ WEIGHTS_STRIDE, $weights_stride
.equ REGISTERS, $registers /* how many single registers it uses */
.equ CHUNK, $chunk         /* how many of them hold weights */
.equ HAS_WINDOW, $has_window
.equ HAS_GAPS, $has_gaps /* between the inputs of two taps in a row */
.equ HAS_LOW, $has_low
.equ HAS_HIGH, $has_high
.equ DIVIDES, $divides
.equ FUSES, $fuses
.equ HAS_WEIGHTS, (OPERATION <= DEPTHWISE) & 1

    /* The struct. */
.equ RING_END, 4
.equ ROWS, 16
.equ TAIL, 24
.equ TAPS, 28
.equ TAP_GAP, 32
.equ LENGTH, 36
.equ INPUT_STEP, 40
.equ OUTPUT_STEP, 44
.equ LAST_CHANNEL, 48
.equ LOW, 52
.equ HIGH, 56
.equ WEIGHTS, 60

    /* The frame has each pixel's first input, then that of the next block of pixels, and the number of pixels left. */
.equ NEXT, 16
.equ LEFT, 20
.equ LOCALS, 24

/* DWARF numbers d8 to d15 from 264. */
.macro save_doubles last_, b_, c_, d_
    .if \last_ == 8
    vpush {d8}
    .else
    vpush {d8-d\last_}
    .endif
    stack_grew 8*(\last_-7)
    .irp number, 264, 265, 266, 267, 268, 269, 270, 271
    .if \number - 256 <= \last_
    .cfi_offset \number, 8 * (\number - 264) - stack_bytes
    .endif
    .endr
.endm

.macro restore_doubles last_, b_, c_, d_
    .if \last_ == 8
    vpop {d8}
    .else
    vpop {d8-d\last_}
    .endif
    stack_grew -8*(\last_-7)
    .irp number, 264, 265, 266, 267, 268, 269, 270, 271
    .if \number - 256 <= \last_
    .cfi_restore \number
    .endif
    .endr
.endm

/* Moves an input pointer on by r9, in a ring that ends at r10 and has r11 bytes. */
.macro step_in_ring to_, from_, c_, d_
    add r\to_, r\from_, r9
    .if HAS_WINDOW
    cmp r\to_, r10
    it hs
    subhs r\to_, r\to_, r11
    .endif
.endm

.macro keep_inputs last_, next_, c_, d_
    str r\next_, [sp, #NEXT]
    .if \last_ == 4
    str r4, [sp]
    .else
    stm sp, {r4-r\last_}
    .endif
.endm

.macro recall_inputs last_, b_, c_, d_
    .if \last_ == 4
    ldr r4, [sp]
    .else
    ldm sp, {r4-r\last_}
    .endif
.endm

.macro for_inputs operation, pixels, to, amount
    .set pixel, 0
    .rept \pixels
    numbered \operation, \to+pixel, 4+pixel, \amount
    .set pixel, pixel + 1
    .endr
.endm

.macro sum_windows pixels
    .if OPERATION == MAXIMUM
    mov r9, #0xFF000000
    orr r9, #0x00800000 /* minus infinity */
    .else
    mov r9, #0
    .endif
    clear_sums \pixels
    .if HAS_WINDOW
    ldrd r3, r9, [r0, #ROWS]
    add r1, r9
    .endif
3:  .if HAS_GAPS
    ldr r9, [r0, #TAPS]
    .elseif OPERATION != PRODUCT
    ldr r9, [r0, #TAP_GAP]
    .endif
4:  ldr lr, [r0, #LENGTH]
    run \pixels
    .if HAS_GAPS
    ldr r10, [r0, #TAP_GAP]
    for_inputs add_register, \pixels, 4, 10
    subs r9, #1
    bne 4b
    .endif
    .if HAS_WINDOW
    ldm r0, {r9-r12}
    for_inputs step_in_ring, \pixels, 4, 0
    add r1, r12
    subs r3, #1
    bne 3b
    ldr r9, [r0, #TAIL]
    add r1, r9
    .endif
.endm

/* Leaves r4 at the block's first channel in the pixel after its last. */
.macro finish pixels
    .if HAS_WEIGHTS && WEIGHT_BYTES == 1
    add r1, #3
    bic r1, #3
    scale_sums \pixels
    .endif
    .if HAS_WEIGHTS
    add_biases \pixels
    .elseif OPERATION == AVERAGE
    ldr r9, [r0, #ROWS]
    ldr r10, [r0, #LENGTH]
    mul r10, r10, r9
    average_sums \pixels
    .endif
    .if HAS_LOW
    clamp_sums \pixels, LOW
    .endif
    .if HAS_HIGH
    clamp_sums \pixels, HIGH
    .endif
    ldrd r5, r9, [r0, #OUTPUT_STEP]
    add r4, r2, r8
    .set stored, 0
    .rept \pixels
    store_sums stored
    add r4, r5
    .set stored, stored + 1
    .endr
.endm

/* Computes blocks of this many pixels, as long as there are enough left. */
.macro blocks pixels
    b 6f
1:  str r3, [sp, #LEFT]
    ldr r9, [r0, #INPUT_STEP]
    ldr r1, [r0, #WEIGHTS]
    .if HAS_WINDOW
    ldrd r10, r11, [r0, #RING_END]
    .endif
    for_inputs step_in_ring, \pixels, 5, 0
    numbered keep_inputs, 3+\pixels, 4+\pixels
    mov r8, #0
2:  .if OPERATION != PRODUCT
    for_inputs add_register, \pixels, 4, 8
    .endif
    sum_windows \pixels
    finish \pixels
    cmp r8, r9
    beq 5f
    add r8, #4 * FILTERS
    cmp r8, r9
    it gt
    movgt r8, r9
    numbered recall_inputs, 3+\pixels
    b 2b
5:  sub r2, r4, r8
    ldrd r4, r3, [sp, #NEXT]
6:  subs r3, #\pixels
    bge 1b
.endm

begin_function $kernel
    save r4, r5, r6, r7, r8, r9, r10, r11, lr
    .if REGISTERS > 16
    numbered save_doubles, (REGISTERS-1)/2
    .endif
    sub sp, #LOCALS
    stack_grew LOCALS
    mov r4, r1
    .if PIXELS > 1
    blocks PIXELS
    add r3, #PIXELS
    .endif
    blocks 1
    begin_return LOCALS
    .if REGISTERS > 16
    numbered restore_doubles, (REGISTERS-1)/2
    .endif
    end_return r4, r5, r6, r7, r8, r9, r10, r11
end_function $kernel
