/* The arithmetic of line.S for Helium. Each filter has a lane, so nothing is summed across a vector. If the filters do
   not fill their last vector, it overlaps the one before. Loads and products alternate, since they can then overlap.

   Registers: the sums by pixel and filter from q0    q6, q7 weights and inputs    r10 to r12 an input of each pixel */
#include "fpu/numbered.h"

#ifdef __ASSEMBLER__
/* clang-format off */
#if !(__ARM_FEATURE_MVE & 2)
#error "This model needs Helium's floating-point instructions. For a core without them, build it with --cpu cortex-m33."
#endif

/* Sets `lane` to the first filter of this vector, and `lanes` to the distance from there to the next vector's, or to
   `all` after the last. */
.macro find_lanes index, all
    .set lane, 4 * \index
    .set lanes, 4
    .if lane + 4 >= FILTERS
    .if \index
    .set lane, FILTERS - 4
    .endif
    .set lanes, \all - lane
    .elseif lane + 8 > FILTERS
    .set lanes, FILTERS - 4 - lane
    .endif
.endm

.macro load_weights to_, bytes_, step_, d_
    .if \bytes_ == 4
    vldrw.u32 q\to_, [r1], #\step_
    .elseif \bytes_ == 2
    vldrh.u32 q\to_, [r1], #\step_
    .inst.w 0xFE3F0E01 + 0x2002 * \to_ /* vcvtb.f32.f16 in place, which GNU as 2.40 encodes wrongly */
    .else
    vldrb.s32 q\to_, [r1], #\step_
    vcvt.f32.s32 q\to_, q\to_
    .endif
.endm

.macro load_input to_, base_, c_, d_
    ldr r\to_, [r\base_], #4
.endm

.macro load_channels base_, offset_, c_, d_
    vldrw.u32 q7, [r\base_, #\offset_]
.endm

.macro add_product sums_, weights_, input_, d_
    vfma.f32 q\sums_, q\weights_, r\input_
.endm

.macro add_channels sums_, b_, c_, d_
    .if OPERATION == DEPTHWISE
    vfma.f32 q\sums_, q6, q7
    .elseif OPERATION == MAXIMUM
    vmaxnm.f32 q\sums_, q\sums_, q7
    .else
    vadd.f32 q\sums_, q\sums_, q7
    .endif
.endm

.macro set_from_r9 sums_, b_, c_, d_
    vdup.32 q\sums_, r9
.endm

.macro multiply_by_q6 sums_, b_, c_, d_
    vmul.f32 q\sums_, q\sums_, q6
.endm

.macro add_q6 sums_, b_, c_, d_
    vadd.f32 q\sums_, q\sums_, q6
.endm

/* Each of these two leaves a NaN as it is, which VMAXNM and VMINNM would not. */
.macro raise_to_q6 sums_, b_, c_, d_
    vpt.f32 gt, q6, q\sums_
    vmovt q\sums_, q6
.endm

.macro lower_to_q6 sums_, b_, c_, d_
    vpt.f32 gt, q\sums_, q6
    vmovt q\sums_, q6
.endm

.macro store_vector sums_, offset_, c_, d_
    vstrw.32 q\sums_, [r4, #\offset_]
.endm

.macro for_sums operation, first, count, step
    .set nth, 0
    .rept \count
    numbered \operation, \first+nth*\step
    .set nth, nth + 1
    .endr
.endm

.macro clear_sums pixels
    for_sums set_from_r9, 0, \pixels*VECTORS, 1
.endm

/* Takes lr steps, each for one input or one tap of every pixel. r9 is the distance between two taps. */
.macro run pixels
    dls lr, lr
7:  .set vector, 0
    .rept VECTORS
    find_lanes vector, WEIGHTS_STRIDE
    .if OPERATION == PRODUCT
    numbered load_weights, 6+vector-vector/2*2, WEIGHT_BYTES, lanes*WEIGHT_BYTES
    .elseif OPERATION == DEPTHWISE
    numbered load_weights, 6, WEIGHT_BYTES, lanes*WEIGHT_BYTES
    .endif
    .set pixel, 0
    .rept \pixels
    .if OPERATION == PRODUCT
    .if vector == 0
    numbered load_input, 10+pixel, 4+pixel
    .endif
    numbered add_product, pixel*VECTORS+vector, 6+vector-vector/2*2, 10+pixel
    .else
    .if FILTERS < 4
    numbered load_floats, 4+pixel, 28, 27+FILTERS, 0
    .else
    numbered load_channels, 4+pixel, 4*lane
    .endif
    numbered add_channels, pixel*VECTORS+vector
    .if vector == VECTORS - 1
    numbered add_register, 4+pixel, 4+pixel, 9
    .endif
    .endif
    .set pixel, pixel + 1
    .endr
    .set vector, vector + 1
    .endr
    le lr, 7b
.endm

/* Applies an operation to every sum and its filter's next float in the weights. */
.macro for_filters operation, pixels
    .set vector, 0
    .rept VECTORS
    find_lanes vector, FILTERS
    numbered load_weights, 6, 4, 4*lanes
    for_sums \operation, vector, \pixels, VECTORS
    .set vector, vector + 1
    .endr
.endm

.macro scale_sums pixels
    for_filters multiply_by_q6, \pixels
.endm

.macro add_biases pixels
    for_filters add_q6, \pixels
.endm

.macro divide_by_s24 sum_, b_, c_, d_
    vdiv.f32 s\sum_, s\sum_, s24
.endm

/* Divides by r10. Helium has no division, but if that is a power of two, a product with its reciprocal is exact. */
.macro average_sums pixels
    vmov s24, r10
    vcvt.f32.s32 s24, s24
    .if DIVIDES
    for_sums divide_by_s24, 0, 4*\pixels*VECTORS, 1
    .else
    vmov.f32 s25, #1.0
    vdiv.f32 s24, s25, s24
    vmov r10, s24
    vdup.32 q6, r10
    for_sums multiply_by_q6, 0, \pixels*VECTORS, 1
    .endif
.endm

.macro clamp_sums pixels, field
    ldr r10, [r0, #\field]
    vdup.32 q6, r10
    .if \field == LOW
    for_sums raise_to_q6, 0, \pixels*VECTORS, 1
    .else
    for_sums lower_to_q6, 0, \pixels*VECTORS, 1
    .endif
.endm

/* Stores one pixel's sums at r4. */
.macro store_sums of_pixel
    .if FILTERS < 4
    numbered store_floats, 4*\of_pixel, 4*\of_pixel+FILTERS-1
    .else
    .set vector, 0
    .rept VECTORS
    find_lanes vector, FILTERS
    numbered store_vector, \of_pixel*VECTORS+vector, 4*lane
    .set vector, vector + 1
    .endr
    .endif
.endm
/* clang-format on */
#endif
