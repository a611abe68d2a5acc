/* Normalises each channel of each image by itself, then applies a gain and perhaps an offset. */
#include "portable/nn/moments.h"

struct $kernel {
    int32_t batches, channels, size;
    int32_t channel_step, step;     /* between two channels, and between two of one channel's values */
    int32_t gain_step, offset_step; /* 0 if one value serves all channels */
    float epsilon, low, high;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_f32 *input, const mcucc_f32 *gains,
                          const mcucc_f32 *offsets, mcucc_f32 *output) {
    for (int32_t batch = 0; batch < p->batches; batch++) {
        for (int32_t channel = 0; channel < p->channels; channel++) {
            const int32_t start = batch * p->channels * p->size + channel * p->channel_step;
            const struct mcucc_moments moments = mcucc_moments(input + start, p->size, p->step, p->epsilon);
            const float gain = moments.inverse_deviation * gains[channel * p->gain_step];
            const float offset = offsets ? offsets[channel * p->offset_step] : 0.0f;
            for (int32_t left = p->size, i = start; left > 0; left--) {
                output[i] = mcucc_clampf((input[i] - moments.mean) * gain + offset, p->low, p->high);
                i += p->step;
            }
        }
    }
}
