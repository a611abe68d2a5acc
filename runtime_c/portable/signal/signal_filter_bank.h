/* Sums a spectrum under triangular filters. Each band is one channel's falling side, and the next one's rising side. */
#include "portable/core/common.h"

struct $kernel {
    int32_t channels;
    const int16_t *bands;   /* first bin, first weight and width, for one more than the channels */
    const int16_t *weights; /* falling and rising in turn */
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_u32 *input, mcucc_u64 *output) {
    const int16_t *band = p->bands;
    int64_t rising = 0;
    for (int32_t channel = -1; channel < p->channels; channel++) {
        const int16_t *weight = p->weights + 2 * band[1];
        int64_t sum = rising;
        rising = 0;
        for (int32_t bin = band[0], end = bin + band[2]; bin < end; bin++) {
            sum += weight[0] * (int64_t)input[bin];
            rising += weight[1] * (int64_t)input[bin];
            weight += 2;
        }
        if (channel >= 0) output[channel] = (uint64_t)sum;
        band += 3;
    }
}
