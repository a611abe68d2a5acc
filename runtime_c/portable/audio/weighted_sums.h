/* For each row of values, sums over spans of it. $lanes sums share a span, whose length is a multiple of $group. */
#include "portable/core/unroll.h"

struct $kernel {
    int32_t width, count;
    const int16_t *spans; /* the first value and the length of each */
    const float *weights;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_f32 *input, mcucc_f32 *output, int32_t rows) {
    const int16_t *spans_end = p->spans + (2 * p->count);
    for (; rows > 0; rows--) {
        const float *weight = p->weights;
        for (const int16_t *span = p->spans; span != spans_end; span += 2) {
            const mcucc_f32 *value = input + span[0];
            const mcucc_f32 *end = value + span[1];
            float sums[$lanes];
            MCUCC_UNROLL
            for (int32_t lane = 0; lane < $lanes; lane++) sums[lane] = 0.0f;
            do {
                MCUCC_UNROLL
                for (int32_t i = 0; i < $group; i++) {
                    MCUCC_UNROLL
                    for (int32_t lane = 0; lane < $lanes; lane++) sums[lane] += value[i] * weight[i * $lanes + lane];
                }
                value += $group;
                weight += $group * $lanes;
            } while (value != end);
            MCUCC_UNROLL
            for (int32_t lane = 0; lane < $lanes; lane++) output[lane] = sums[lane];
            output += $lanes;
        }
        input += p->width;
    }
}
