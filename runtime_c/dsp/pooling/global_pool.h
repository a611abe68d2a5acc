/* Pooling over a whole image, which may arrive a few rows at a time. The call with the last row writes the output. */
#include "dsp/pooling/pooled.h"

struct $kernel {
    int32_t height, width, channels;
    struct mcucc_dsp_activation activation;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const int8_t *input, struct mcucc_dsp_pooled *blocks, int8_t *output,
                          int32_t first, int32_t count) {
    const int32_t channels = p->channels;
    const int32_t pixels = count * p->width;
    const int32_t size = first + count == p->height ? p->height * p->width : 0;
    for (int32_t channel = 0, last = channels - 4;; channel = mcucc_min(channel + 4, last)) {
        struct mcucc_dsp_pooled pooled = mcucc_dsp_pool_start($averages);
        if (first) {
            pooled.even = blocks->even;
            pooled.odd = blocks->odd;
        }
        mcucc_dsp_pool_run($averages, &pooled, input + channel, pixels, channels);
        blocks->even = pooled.even;
        blocks->odd = pooled.odd;
        if (size) mcucc_dsp_pool_store($averages, pooled, size, output + channel);
        if (channel == last) break;
        blocks++;
    }
    if (size) mcucc_dsp_activate(&p->activation, output, channels);
}
