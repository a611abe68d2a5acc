/* Gives each vector a mean of 0 and a variance of 1, then applies a gain and perhaps an offset to each element. */
#include "portable/core/float_math.h"

struct $kernel {
    int32_t depth;
    float epsilon;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_f32 *input, const mcucc_f32 *gains,
                          const mcucc_f32 *offsets, mcucc_f32 *output, int32_t vectors) {
    const int32_t depth = p->depth;
    for (int32_t vector = 0; vector < vectors; vector++) {
        const mcucc_f32 *x = &input[vector * depth];
        mcucc_f32 *y = &output[vector * depth];
        float sum = 0.0f;
        for (int32_t i = 0; i < depth; i++) {
            sum += x[i];
        }
        const float mean = mcucc_divf(sum, (float)depth);
        float squares = 0.0f;
        for (int32_t i = 0; i < depth; i++) {
            squares += (x[i] - mean) * (x[i] - mean);
        }
        const float scale = 1.0f / mcucc_sqrtf(mcucc_divf(squares, (float)depth) + p->epsilon);
        for (int32_t i = 0; i < depth; i++) {
            y[i] = ((x[i] - mean) * scale * gains[i]) + ((offsets != NULL) ? offsets[i] : 0.0f);
        }
    }
}
