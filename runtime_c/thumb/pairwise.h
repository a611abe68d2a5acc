/* ADD or MUL of int8 tensors. The right one repeats after `period` elements.

   An estimate in fixed point is never too low. If its fraction is above the most that it can be too high, its whole
   part is TFLM's result less `low`. If not, which is rare, TFLM's arithmetic gives that. */
#include "portable/fixed_point.h"
#include "thumb/cpu.h"

struct $kernel {
    int32_t period, low, high;
    int32_t left, right, constant; /* factors for ADD; for MUL, `left` is the factor of the whole product */
    int32_t fraction_bits;
    uint32_t sure; /* the fraction bits of which one must be set */
    int32_t zero_points[3], multipliers[3], shifts[3];
};

MCUCC_KERNEL int32_t mcucc_thumb_exact_$variant(const struct $kernel *p, int32_t a, int32_t b) {
    a -= p->zero_points[0], b -= p->zero_points[1];
    const int32_t value = $multiplies ? a * b
                                      : mcucc_requantize(a * (1 << 20), p->multipliers[0], p->shifts[0]) +
                                            mcucc_requantize(b * (1 << 20), p->multipliers[1], p->shifts[1]);
    return mcucc_requantize(value, p->multipliers[2], p->shifts[2]) + p->zero_points[2] - p->low;
}

MCUCC_KERNEL void $kernel(const struct $kernel *restrict p, const mcucc_s8 *left, const mcucc_s8 *right,
                          mcucc_s8 *output, int32_t elements) {
    const int32_t span = p->high - p->low;
    for (const int32_t period = mcucc_min(p->period, elements); elements > 0; elements -= period) {
        for (int32_t i = 0; i < period; i++) {
            const int32_t a = left[i], b = right[i];
            const int32_t estimate =
                p->constant + ($multiplies ? (a - p->zero_points[0]) * (b - p->zero_points[1]) * p->left
                                           : a * p->left + b * p->right);
            int32_t steps = estimate >> p->fraction_bits;
            if (((uint32_t)estimate & p->sure) == 0) steps = mcucc_thumb_exact_$variant(p, left[i], right[i]);
            if ((uint32_t)steps > (uint32_t)span) steps = steps < 0 ? 0 : span;
            output[i] = (mcucc_s8)(steps + p->low);
        }
        left += period, output += period;
    }
}
