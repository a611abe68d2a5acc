/* A real number from each complex one. */
#include "portable/core/float_math.h"

/* It squares only a ratio, so that nothing overflows. */
MCUCC_INLINE float $kernel__magnitude(float re, float im) {
    const float a = mcucc_fabsf(re), b = mcucc_fabsf(im), large = a > b ? a : b;
    const float ratio = a == b ? 1.0f : (a > b ? b : a) / large;
    return large * mcucc_sqrtf(1.0f + ratio * ratio);
}

MCUCC_KERNEL void $kernel(const mcucc_f32 *z, mcucc_f32 *output, int32_t count) {
    for (; count > 0; count--, z += 2) *output++ = $expression;
}
