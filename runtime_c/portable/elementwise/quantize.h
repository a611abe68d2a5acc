/* Quantises floats. It gives the same integer as dividing by the scale and rounding, but seldom has to divide. */
#include "portable/core/float_math.h"
#include "portable/core/saturate.h"
#include "portable/core/unlikely.h"

struct mcucc_quantizer {
    float scale, inverse;
    float offset; /* the zero point, a half, and 3 << (bits + 1), which fixes the exponent of the sum */
    int32_t zero_point;
};

MCUCC_KERNEL int32_t mcucc_quantize_by_division(const struct mcucc_quantizer *q, float x) {
    const float steps = mcucc_divf(x, q->scale);
    return (int32_t)mcucc_roundf(MCUCC_COMPARE(steps, >, -0x1p17f) ? mcucc_fminf(steps, 0x1p17f) : -0x1p17f) +
           q->zero_point;
}

/* round(x / scale) + zero point, where that fits in `bits`, and otherwise some value past the limit on that side.
 * The sum's mantissa is a fixed-point number whose error is below its last bit, so only a tie needs the division. */
MCUCC_INLINE int32_t mcucc_quantize(const struct mcucc_quantizer *q, float x, int32_t bits) {
    const int32_t fraction = 21 - bits;
    const int32_t origin = ((129 + bits) << (23 - fraction)) + (2 << bits);
    const uint32_t sum = mcucc_float_bits(mcucc_opaque(x * q->inverse + q->offset));
    if (MCUCC_UNLIKELY((sum << (32 - fraction)) == 0u)) return mcucc_quantize_by_division(q, x);
    return ((int32_t)sum >> fraction) - origin;
}
