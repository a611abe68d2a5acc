/* Sums a spectrum under triangular filters. Each band is one channel's falling side, and the next one's rising side. */
#include "portable/core/common.h"

struct $kernel {
    int32_t channels;
    const int16_t *bands;   /* first bin and width, for one more than the channels */
    const $Weight *weights; /* falling and rising in turn, band after band */
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_u32 *input, mcucc_u64 *output) {
    const int16_t *band = p->bands;
    const $Weight *weight = p->weights;
    const int32_t channels = p->channels;
    uint64_t rising = 0;
    for (int32_t channel = -1; channel < channels; channel++) {
        const mcucc_u32 *bin = input + band[0];
        const mcucc_u32 *end = bin + band[1];
        uint64_t sum = rising;
        rising = 0;
        for (; bin != end; bin++) {
            sum += (uint64_t)weight[0] * *bin;
            rising += (uint64_t)weight[1] * *bin;
            weight += 2;
        }
        if (channel >= 0) output[channel] = sum;
        band += 2;
    }
}
