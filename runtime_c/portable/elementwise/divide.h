/* The quotient of two quantised values. */
#include "portable/core/reciprocal.h"
#include "portable/core/scaling.h"

/* The zero points have been subtracted from both operands. The divisor must not be 0. */
static inline int32_t mcucc_divide(const struct mcucc_rescaling *s, int32_t dividend, int32_t divisor) {
    if (divisor < 0) {
        dividend = -dividend;
        divisor = -divisor;
    }
    int32_t shift = s->shift - 30;
    for (; divisor < (1 << 30); divisor *= 2) shift++;
    for (; (dividend != 0) && (dividend >= -(1 << 30)) && (dividend < (1 << 30)); dividend *= 2) shift--;
    const int32_t quotient = mcucc_high_multiply(dividend, mcucc_reciprocal(divisor));
    return mcucc_store(s, (shift < -31) ? 0 : mcucc_requantize(quotient, s->multiplier, mcucc_min(shift, 0)));
}
