/* Gives the real part, the imaginary part or the magnitude of each complex number. */
#include "portable/core/float_math.h"

/* Only the ratio of the smaller part to the larger is squared, so nothing overflows. */
MCUCC_INLINE float $kernel__magnitude(float re, float im) {
    const float a = mcucc_fabsf(re);
    const float b = mcucc_fabsf(im);
    const float large = (a > b) ? a : b;
    const float ratio = (a == b) ? 1.0f : ((a > b) ? b : a) / large;
    return large * mcucc_sqrtf(1.0f + ratio * ratio);
}

MCUCC_KERNEL void $kernel(const mcucc_f32 *z, mcucc_f32 *output, int32_t count) {
    for (; count > 0; count--) {
        *output++ = $expression;
        z += 2;
    }
}
