/* Delays each line of samples, through a ring. */
#include "portable/core/common.h"

struct $kernel {
    int32_t lines, samples, delay;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_s16 *input, mcucc_s16 *output, mcucc_s16 *ring,
                          mcucc_s32 *oldest) {
    const int32_t samples = p->samples;
    const int32_t delay = p->delay;
    int32_t at = 0;
    for (int32_t line = 0; line < p->lines; line++) {
        at = *oldest;
        for (int32_t i = 0; i < samples; i++) {
            const int16_t sample = *input++;
            *output++ = ring[at];
            ring[at] = sample;
            if (++at == delay) at = 0;
        }
        ring += delay;
    }
    *oldest = at;
}
