/* The arithmetic of line.S for an FPU with 32 single registers.

   A product is VMUL and then VADD, which take 2 cycles on a Cortex-M4 where VFMA takes 3, and which round as the
   portable C does. No instruction needs the result of the one just before it, since that would stall. A Cortex-M7
   starts a VFMA in every cycle, so there FUSES is set.

   Registers: the sums by pixel and filter from s0, then the inputs, the weights and two products */
#include "fpu/numbered.h"

#ifdef __ASSEMBLER__
/* clang-format off */
#ifndef __ARM_FP
.fpu fpv4-sp-d16 /* Some build systems tell only the C compiler of the FPU. Without one, line.h does not call this. */
#endif

.macro multiply to_, left_, right_, d_
    vmul.f32 s\to_, s\left_, s\right_
.endm

.macro add_product sum_, left_, right_, d_
    vfma.f32 s\sum_, s\left_, s\right_
.endm

.macro divide to_, left_, right_, d_
    vdiv.f32 s\to_, s\left_, s\right_
.endm

.macro accumulate sum_, term_, c_, d_
    vadd.f32 s\sum_, s\sum_, s\term_
.endm

/* Each of these two leaves a NaN in the sum as it is, and ignores one in the bound. */
.macro raise_to sum_, bound_, c_, d_
    vcmp.f32 s\sum_, s\bound_
    vmrs APSR_nzcv, fpscr
    it mi
    vmovmi.f32 s\sum_, s\bound_
.endm

.macro lower_to sum_, bound_, c_, d_
    vcmp.f32 s\sum_, s\bound_
    vmrs APSR_nzcv, fpscr
    it gt
    vmovgt.f32 s\sum_, s\bound_
.endm

.macro set_from_r9 to_, b_, c_, d_
    vmov s\to_, r9
.endm

.macro widen_half to_, from_, is_top_, d_
    .if \is_top_
    vcvtt.f32.f16 s\to_, s\from_
    .else
    vcvtb.f32.f16 s\to_, s\from_
    .endif
.endm

.macro widen_integer to_, b_, c_, d_
    vmov s\to_, r10
    vcvt.f32.s32 s\to_, s\to_
.endm

.macro load_field to_, offset_, c_, d_
    vldr s\to_, [r0, #\offset_]
.endm

.macro set_one to_, b_, c_, d_
    vmov.f32 s\to_, #1.0
.endm

.macro load_weights first, count
    .if WEIGHT_BYTES == 4
    numbered load_floats, 1, \first, \first+\count-1, 1
    .elseif WEIGHT_BYTES == 2
    numbered load_floats, 1, \first, \first+(\count-1)/2, 1
    .set weight, \count
    .rept \count
    .set weight, weight - 1
    numbered widen_half, \first+weight, \first+weight/2, weight-weight/2*2
    .endr
    .else
    .set weight, 0
    .rept \count
    ldrsb r10, [r1], #1
    numbered widen_integer, \first+weight
    .set weight, weight + 1
    .endr
    .endif
.endm

/* Applies an operation to `count` registers from `first`. Its other operand moves on by `step` registers each time. */
.macro for_registers operation, first, count, operand, step
    .set nth, 0
    .rept \count
    .ifc \operation, multiply
    numbered multiply, \first+nth, \first+nth, \operand+nth*\step
    .else
    .ifc \operation, divide
    numbered divide, \first+nth, \first+nth, \operand+nth*\step
    .else
    numbered \operation, \first+nth, \operand+nth*\step
    .endif
    .endif
    .set nth, nth + 1
    .endr
.endm

.macro clear_sums pixels
    for_registers set_from_r9, 0, \pixels*FILTERS, 0, 0
.endm

/* Sets `chunk` to the number of filters from `filter` on for which there are registers. */
.macro next_chunk most
    .set chunk, FILTERS - filter
    .if chunk > \most
    .set chunk, \most
    .endif
.endm

/* One input of each pixel, times a weight of each filter. */
.macro product_step pixels
    .set inputs, \pixels * FILTERS
    .set weights, inputs + \pixels
    .set pixel, 0
    .rept \pixels
    numbered load_floats, 4+pixel, inputs+pixel, inputs+pixel, 1
    .set pixel, pixel + 1
    .endr
    .set filter, 0
    .rept (FILTERS + CHUNK - 1) / CHUNK
    next_chunk CHUNK
    load_weights weights, chunk
    .if FUSES
    .set term, 0
    .rept \pixels * chunk
    numbered add_product, term/chunk*(FILTERS-chunk)+filter+term, inputs+term/chunk, weights+term-term/chunk*chunk
    .set term, term + 1
    .endr
    .elseif \pixels == 1
    for_registers multiply, weights, chunk, inputs, 0
    for_registers accumulate, filter, chunk, weights, 1
    .else
    .set term, 0
    .rept \pixels * chunk
    .set product, weights + CHUNK + (term & 1)
    numbered multiply, product, inputs+term/chunk, weights+term-term/chunk*chunk
    .if term
    numbered accumulate, waiting_sum, waiting_product
    .endif
    .set waiting_sum, term / chunk * (FILTERS - chunk) + filter + term
    .set waiting_product, product
    .set term, term + 1
    .endr
    numbered accumulate, waiting_sum, waiting_product
    .endif
    .set filter, filter + chunk
    .endr
.endm

/* One tap of each pixel's channels. r9 is the step to the next. */
.macro channel_step pixels
    .set inputs, \pixels * FILTERS
    .if OPERATION == DEPTHWISE
    load_weights inputs+FILTERS, FILTERS
    .endif
    .set pixel, 0
    .rept \pixels
    numbered load_floats, 4+pixel, inputs, inputs+FILTERS-1, 0
    numbered add_register, 4+pixel, 4+pixel, 9
    .if OPERATION == DEPTHWISE
    for_registers multiply, inputs, FILTERS, inputs+FILTERS, 1
    .endif
    .if OPERATION == MAXIMUM
    for_registers raise_to, pixel*FILTERS, FILTERS, inputs, 1
    .else
    for_registers accumulate, pixel*FILTERS, FILTERS, inputs, 1
    .endif
    .set pixel, pixel + 1
    .endr
.endm

/* Takes lr steps. The loop of products holds two, and an odd count enters it at the second. */
.macro run pixels
    .if OPERATION == PRODUCT
    add lr, #1
    lsrs lr, lr, #1
    bcc 8f
7:  product_step \pixels
8:  product_step \pixels
    .else
7:  channel_step \pixels
    .endif
    subs lr, #1
    bne 7b
.endm

/* Applies an operation to every sum and its filter's next float in the weights. */
.macro for_filters operation, pixels
    .set spare, PIXELS * FILTERS
    .set filter, 0
    .rept (FILTERS + REGISTERS - spare - 1) / (REGISTERS - spare)
    next_chunk REGISTERS-spare
    numbered load_floats, 1, spare, spare+chunk-1, 1
    .set pixel, 0
    .rept \pixels
    for_registers \operation, pixel*FILTERS+filter, chunk, spare, 1
    .set pixel, pixel + 1
    .endr
    .set filter, filter + chunk
    .endr
.endm

.macro scale_sums pixels
    for_filters multiply, \pixels
.endm

.macro add_biases pixels
    for_filters accumulate, \pixels
.endm

/* Divides by r10. If that is a power of two, a product with its reciprocal is exact. */
.macro average_sums pixels
    .set spare, PIXELS * FILTERS
    numbered widen_integer, spare
    .if DIVIDES
    for_registers divide, 0, \pixels*FILTERS, spare, 0
    .else
    numbered set_one, spare+1
    numbered divide, spare, spare+1, spare
    for_registers multiply, 0, \pixels*FILTERS, spare, 0
    .endif
.endm

.macro clamp_sums pixels, field
    numbered load_field, PIXELS*FILTERS, \field
    .if \field == LOW
    for_registers raise_to, 0, \pixels*FILTERS, PIXELS*FILTERS, 0
    .else
    for_registers lower_to, 0, \pixels*FILTERS, PIXELS*FILTERS, 0
    .endif
.endm

/* Stores one pixel's sums at r4. */
.macro store_sums of_pixel
    numbered store_floats, \of_pixel*FILTERS, \of_pixel*FILTERS+FILTERS-1
.endm
/* clang-format on */
#endif
