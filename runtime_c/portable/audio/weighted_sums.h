/* For each row of values, sums over spans of it. Each span's length is a multiple of $group. */
#include "portable/core/unroll.h"

struct $kernel {
    int32_t width, sums;
    const int16_t *spans; /* the first value and the length of each */
    const float *weights;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_f32 *input, mcucc_f32 *output, int32_t rows) {
    const int16_t *spans_end = p->spans + (2 * p->sums);
    for (; rows > 0; rows--) {
        const float *weight = p->weights;
        for (const int16_t *span = p->spans; span != spans_end; span += 2) {
            const mcucc_f32 *value = input + span[0];
            const mcucc_f32 *end = value + span[1];
            float sum = 0.0f;
            do {
                MCUCC_UNROLL
                for (int32_t i = 0; i < $group; i++) sum += value[i] * weight[i];
                value += $group;
                weight += $group;
            } while (value != end);
            *output++ = sum;
        }
        input += p->width;
    }
}
