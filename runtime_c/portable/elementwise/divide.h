/* The quotient of two quantised values. */
#include "portable/core/bit_length.h"
#include "portable/core/reciprocal.h"
#include "portable/core/scaling.h"

/* The zero points have been subtracted from both operands. The divisor must not be 0. */
static inline int32_t mcucc_divide(const struct mcucc_rescaling *s, int32_t dividend, int32_t divisor) {
    if (divisor < 0) {
        dividend = -dividend;
        divisor = -divisor;
    }
    /* Both are shifted left as far as their signs allow. */
    const int32_t spare = 31 - mcucc_bit_length((uint32_t)divisor);
    const int32_t headroom = 32 - mcucc_bit_length((2u * (uint32_t)((dividend < 0) ? ~dividend : dividend)) | 1u);
    const int32_t shift = s->shift - 30 + spare - headroom;
    const int32_t quotient =
        mcucc_high_multiply((int32_t)((uint32_t)dividend << headroom), mcucc_reciprocal(divisor << spare));
    return mcucc_store(s, (shift < -31) ? 0 : mcucc_requantize(quotient, s->multiplier, mcucc_min(shift, 0)));
}
