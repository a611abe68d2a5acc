/* Natural logarithms of max(x + offset, least), for finite x from 0 up. The error is below 2e-6, plus the rounding. */
#include "portable/core/float_math.h"

struct $kernel {
    float offset, least;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_f32 *input, mcucc_f32 *output, int32_t count) {
    const float offset = p->offset;
    const int32_t least = (int32_t)mcucc_float_bits(p->least);
    const int32_t root_half = 0x3f3504f3;
    for (int32_t i = 0; i < count; i++) {
        /* x = m * 2^exponent, with m within a factor of sqrt(2) of 1. Positive floats are ordered like their bits. */
        const int32_t bits = mcucc_max((int32_t)mcucc_float_bits(input[i] + offset), least);
        const int32_t exponent = (bits - root_half) >> 23;
        const float u = mcucc_bits_float((uint32_t)bits - ((uint32_t)exponent << 23)) - 1.0f;
        const float tail = -0.254724882f + u * (0.223300745f + u * -0.143197467f);
        output[i] = ((float)exponent * 0.693147181f) +
                    (u * (1.00001278f + u * (-0.499850504f + u * (0.332258724f + u * tail))));
    }
}
