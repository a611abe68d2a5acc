/* A line is a number of output pixels that are equally far apart, and whose windows have the same taps inside the
 * input. line.S computes one. Every distance here is in bytes, and a layer without a window uses only the last seven.
 */
#include "arm/offsets.h"
#include "portable/core/weights.h"

struct $kernel {
    int32_t row_gap; /* from the end of a window's row to the start of its next */
    const mcucc_u8 *ring_end;
    int32_t ring_bytes;
    int32_t row_skip; /* the weights of a row's taps that are in the padding */
    int32_t rows;
    int32_t head, tail;    /* the weights of a block that come before the first row, and after the last */
    int32_t taps, tap_gap; /* of a row whose taps are not adjacent in the input */
    int32_t length;        /* the number of adjacent inputs; of taps in a row, if each channel is on its own */
    int32_t input_step, output_step; /* between two pixels */
    int32_t last_channel;            /* where the last block of filters starts in an output pixel */
    float low, high;
    const void *weights;
};
MCUCC_ASSERT_OFFSET($kernel, ring_end, 4);
MCUCC_ASSERT_OFFSET($kernel, row_skip, 12);
MCUCC_ASSERT_OFFSET($kernel, rows, 16);
MCUCC_ASSERT_OFFSET($kernel, tail, 24);
MCUCC_ASSERT_OFFSET($kernel, taps, 28);
MCUCC_ASSERT_OFFSET($kernel, tap_gap, 32);
MCUCC_ASSERT_OFFSET($kernel, length, 36);
MCUCC_ASSERT_OFFSET($kernel, input_step, 40);
MCUCC_ASSERT_OFFSET($kernel, output_step, 44);
MCUCC_ASSERT_OFFSET($kernel, last_channel, 48);
MCUCC_ASSERT_OFFSET($kernel, low, 52);
MCUCC_ASSERT_OFFSET($kernel, high, 56);
MCUCC_ASSERT_OFFSET($kernel, weights, 60);

#if defined(__ARM_FP)
void $kernel(const struct $kernel *p, const mcucc_f32 *input, mcucc_f32 *output, int32_t pixels);
#else
/* The same in C, for a chip or a build without an FPU. The time then goes to the compiler's float routines. */

MCUCC_INLINE const mcucc_u8 *mcucc_fpu_step_$variant(const struct $kernel *p, const mcucc_u8 *input, int32_t step) {
    return input + (($has_window && (p->ring_end - input <= step)) ? step - p->ring_bytes : step);
}

/* Returns one filter's sum for one pixel, and moves `weights` on to the end of its block's weights. */
static float mcucc_fpu_sum_$variant(const struct $kernel *p, const mcucc_u8 *input, const mcucc_u8 **weights,
                                    int32_t lane) {
    const bool has_weights = $operation <= 1;
    const int32_t step = ($operation == 0) ? 4 : p->tap_gap;
    const int32_t taps = $has_gaps ? p->taps : 1;
    const int32_t tap_bytes = (p->length * step) + ($has_gaps ? p->tap_gap : 0);
    float sum = ($operation == 3) ? -MCUCC_INFINITY : 0.0f;
    int32_t at = p->head;
    for (int32_t row = 0; row < p->rows; row++) {
        if (row > 0) input = mcucc_fpu_step_$variant(p, input, (taps * tap_bytes) + p->row_gap);
        for (int32_t tap = 0; tap < taps; tap++) {
            for (int32_t i = 0; i < p->length; i++) {
                const float x = *(const mcucc_f32 *)(const void *)&input[(tap * tap_bytes) + (i * step)];
                if (has_weights) sum += x * (float)mcucc_stored_$stored(*weights + at, lane);
                if ($operation == 2) sum += x;
                if (($operation == 3) && MCUCC_COMPARE(x, >, sum)) sum = x;
                at += $weights_stride * $weight_bytes;
            }
        }
        at += p->row_skip;
    }
    if (has_weights) *weights += (at + p->tail + 3) & ~3;
    return sum;
}

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_f32 *input, mcucc_f32 *output, int32_t pixels) {
    const mcucc_u8 *corner = (const void *)input;
    for (int32_t pixel = 0; pixel < pixels; pixel++) {
        if (pixel > 0) corner = mcucc_fpu_step_$variant(p, corner, p->input_step);
        const mcucc_u8 *block = p->weights;
        for (int32_t next = 0; next < (p->last_channel / 4) + $filters; next += $filters) {
            const mcucc_u8 *end = block;
            for (int32_t lane = 0; lane < $filters; lane++) {
                const int32_t channel = mcucc_min(next, p->last_channel / 4) + lane;
                end = block;
                float sum = mcucc_fpu_sum_$variant(p, &corner[($operation == 0) ? 0 : 4 * channel], &end, lane);
                if ($weight_bytes == 1) {
                    sum *= mcucc_stored_f32(end, lane);
                    end += 4 * $filters;
                }
                if ($operation <= 1) {
                    sum += mcucc_stored_f32(end, lane);
                    end += 4 * $filters;
                }
                if ($operation == 2) sum = mcucc_divf(sum, (float)(p->rows * p->length));
                if ($has_low && MCUCC_COMPARE(sum, <, p->low)) sum = p->low;
                if ($has_high && MCUCC_COMPARE(sum, >, p->high)) sum = p->high;
                output[(pixel * (p->output_step / 4)) + channel] = sum;
            }
            block = end;
        }
    }
}
#endif
