/* ADD and SUB of quantised values as a * left + b * right + offset, rounded down. That is TFLM's result unless it lies
 * very near to a whole number, and only then are TFLM's own steps taken. */
#include "portable/core/saturate.h"
#include "portable/core/scaling.h"
#include "portable/core/unlikely.h"

/* The factors and the offset have 27 bits of fraction. */
struct mcucc_linear {
    int32_t left, right, offset_low, offset_high;
    int32_t margin; /* a smaller fraction than this, out of 2^32, leaves doubt */
    int32_t sign, bits;
};

MCUCC_KERNEL int32_t mcucc_exact_sum(int32_t a, int32_t b, const struct mcucc_linear *p,
                                     const struct mcucc_scaling *left, const struct mcucc_scaling *right,
                                     const struct mcucc_rescaling *out) {
    return mcucc_rescale(out, mcucc_scale(left, a, p->bits) + p->sign * mcucc_scale(right, b, p->bits));
}

/* The result has its zero point, but may be outside the output's range. */
MCUCC_INLINE int32_t mcucc_linear_sum(int32_t a, int32_t b, const struct mcucc_linear *p,
                                      const struct mcucc_scaling *left, const struct mcucc_scaling *right,
                                      const struct mcucc_rescaling *out) {
    const uint64_t offset = ((uint64_t)p->offset_high << 32) | (uint32_t)p->offset_low;
    const int64_t sum = mcucc_add_product(mcucc_add_product((int64_t)offset, a, p->left), b, p->right);
    if (MCUCC_UNLIKELY(((uint32_t)sum << 5) < (uint32_t)p->margin)) return mcucc_exact_sum(a, b, p, left, right, out);
    return (int32_t)(sum >> 27);
}
