/* Follows each channel's noise with a low-pass filter, and subtracts it. */
#include "portable/core/common.h"

struct $kernel {
    int32_t channels;
    uint32_t attack[2], decay[2]; /* for even and for odd channels */
    uint32_t remaining;           /* the least share of the signal that is left */
    int32_t noise_bits, fraction_bits, clamps;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_u32 *input, mcucc_u32 *output, mcucc_u32 *estimate,
                          mcucc_u32 *state) {
    for (int32_t i = 0; i < p->channels; i++) {
        const uint32_t signal = input[i] << p->noise_bits;
        const uint64_t mixed = (uint64_t)signal * p->attack[i & 1] + (uint64_t)state[i] * p->decay[i & 1];
        const uint32_t noise = (uint32_t)(mixed >> p->fraction_bits);
        const uint32_t capped = (noise < signal) ? noise : signal;
        const uint32_t least = (uint32_t)(((uint64_t)input[i] * p->remaining) >> p->fraction_bits);
        const uint32_t left = (signal - capped) >> p->noise_bits;
        output[i] = (left > least) ? left : least;
        estimate[i] = state[i] = p->clamps ? capped : noise;
    }
}
