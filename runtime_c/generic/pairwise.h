/* ADD or MUL of int8 tensors, with TFLM's own arithmetic for the few elements whose estimate leaves doubt. */
#include "portable/core/fixed_point.h"

struct $kernel {
    struct $estimate estimate;
    int32_t period; /* after which the right tensor repeats */
    int32_t zero_points[3], multipliers[3], shifts[3];
};

MCUCC_KERNEL mcucc_s8 $kernel__exact(const struct $kernel *p, int32_t a, int32_t b) {
    a -= p->zero_points[0];
    b -= p->zero_points[1];
    const int32_t value = $multiplies ? a * b
                                      : mcucc_requantize(a * (1 << 20), p->multipliers[0], p->shifts[0]) +
                                            mcucc_requantize(b * (1 << 20), p->multipliers[1], p->shifts[1]);
    const int32_t stored = mcucc_requantize(value, p->multipliers[2], p->shifts[2]) + p->zero_points[2];
    return (mcucc_s8)mcucc_clamp(stored, p->estimate.low, p->estimate.low + p->estimate.span);
}

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_s8 *left, const mcucc_s8 *right, mcucc_s8 *output,
                          int32_t elements) {
    const int32_t period = mcucc_min(p->period, elements);
    for (right += period; elements > 0; elements -= period) {
        left += period;
        output += period;
        for (int32_t i = -period; i < 0; i++) {
            i = $estimate(&p->estimate, left, right, output, i);
            if (i < 0) output[i] = $kernel__exact(p, left[i], right[i]);
        }
    }
}
