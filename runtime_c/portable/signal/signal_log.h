/* Scaled natural logarithms, worked out in Q16. */
#include "portable/core/bit_length.h"

struct $kernel {
    int32_t channels, shift;
    uint32_t scale;
    const uint16_t *bulge; /* log2(1 + x) - x, at 129 points from 0 to 1 */
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_u32 *input, mcucc_s16 *output) {
    for (int32_t i = 0; i < p->channels; i++) {
        const uint32_t x = input[i] << p->shift;
        const uint32_t ln_2 = 45426;
        uint32_t result = 0;
        if (x > 1) {
            const int32_t whole = mcucc_bit_length(x) - 1;
            const int32_t fraction = (int32_t)((x << (32 - whole)) >> 16);
            const uint16_t *ends = p->bulge + (fraction >> 9);
            const int32_t binary =
                whole * 65536 + fraction + ends[0] + (((ends[1] - ends[0]) * (fraction & 511)) >> 16);
            result = (p->scale * (uint32_t)(((uint64_t)binary * ln_2 + 32768) >> 16) + 32768) >> 16;
        }
        output[i] = (int16_t)mcucc_min((int32_t)result, INT16_MAX);
    }
}
