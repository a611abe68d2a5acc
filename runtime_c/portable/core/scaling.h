/* Converts between the scales of quantised tensors: a mcucc_scaling brings an operand to a common scale, and a
 * mcucc_rescaling brings a result to the output's scale and range. */
#include "portable/core/fixed_point.h"

struct mcucc_scaling {
    int32_t zero_point, multiplier, shift;
};

struct mcucc_rescaling {
    int32_t multiplier, shift, zero_point;
    int32_t low, high; /* before the zero point is added */
};

/* Brings a stored value to the operands' common scale, with `bits` extra bits for the fraction. That never takes
 * a shift to the left. Without a branch, the compiler can move it out of a loop in which the value stays. */
MCUCC_INLINE int32_t mcucc_scale(const struct mcucc_scaling *s, int32_t x, int32_t bits) {
    return mcucc_rounding_shift(mcucc_high_multiply((x - s->zero_point) * (1 << bits), s->multiplier), -s->shift);
}

MCUCC_INLINE int32_t mcucc_store(const struct mcucc_rescaling *s, int32_t steps) {
    return mcucc_clamp(steps, s->low, s->high) + s->zero_point;
}

MCUCC_INLINE int32_t mcucc_rescale(const struct mcucc_rescaling *s, int32_t x) {
    return mcucc_store(s, mcucc_requantize(x, s->multiplier, s->shift));
}

/* Rescales a sum of any number of values. Its first rounding keeps 19 more bits, as in an ADD, and the shift is at
 * most 18. */
MCUCC_INLINE int32_t mcucc_rescale_sum(const struct mcucc_rescaling *s, int32_t sum) {
    const int64_t fine = ((int64_t)sum * s->multiplier + (1 << 11)) >> 12;
    const int64_t steps = (((fine - (fine < 0)) >> (18 - s->shift)) + 1) >> 1;
    return (int32_t)((steps < s->low) ? s->low : (steps > s->high) ? s->high : steps) + s->zero_point;
}

MCUCC_INLINE int32_t mcucc_square(int32_t x) { return (int32_t)((uint32_t)x * (uint32_t)x); }
