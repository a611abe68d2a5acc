/* The arithmetic of a float FFT, under the same names as that of a fixed-point one. */
#include "portable/core/common.h"

typedef float $kernel__t;

MCUCC_INLINE float $kernel__add(float a, float b) { return a + b; }

MCUCC_INLINE float $kernel__sub(float a, float b) { return a - b; }

MCUCC_INLINE float $kernel__half_sum(float a, float b) { return 0.5f * (a + b); }

MCUCC_INLINE float $kernel__half_gap(float a, float b) { return 0.5f * (a - b); }

MCUCC_INLINE float $kernel__dot(float a, float u, float b, float v) { return a * u + b * v; }

MCUCC_INLINE float $kernel__shrink(float x, int32_t radix) {
    (void)radix;
    return x;
}

MCUCC_INLINE float $kernel__normalize(float x, int32_t length) { return x / (float)length; }

MCUCC_INLINE float $kernel__mul(float a, float u) { return a * u; }
