/* Per-channel gain control: a gain that falls with the noise, and then x^2 / 4 below 2 and x - 1 above. */
#include "portable/core/bit_length.h"

struct $kernel {
    int32_t channels, shift;
};

/* The table has a parabola for each bit length. */
MCUCC_INLINE int16_t $kernel__gain(uint32_t noise, const mcucc_s16 *table) {
    if (noise <= 2) return table[noise];
    const int32_t bits = mcucc_bit_length(noise);
    const int32_t x = (int32_t)((noise << (32 - bits)) >> 21) & 1023;
    const mcucc_s16 *terms = table + (4 * bits - 6);
    const int32_t slope = ((terms[2] * x) >> 5) + terms[1] * 32;
    return (int16_t)(terms[0] + ((int32_t)((uint32_t)slope * (uint32_t)x + 16384) >> 15));
}

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_u32 *input, const mcucc_u32 *noise,
                          const mcucc_s16 *table, mcucc_u32 *output) {
    for (int32_t i = 0; i < p->channels; i++) {
        const uint32_t gain = (uint32_t)$kernel__gain(noise[i], table);
        const uint32_t x = (uint32_t)(((uint64_t)input[i] * gain) >> p->shift);
        output[i] = (x < 8192) ? (x * x) >> 20 : (x >> 6) - 64; /* from 12 fractional bits to 6 */
    }
}
