/* Damps each element by the squares of its neighbours along the last axis. */
#include "portable/core/float_math.h"

struct $kernel {
    int32_t depth, radius;
    float bias, alpha, beta;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_f32 *input, mcucc_f32 *output, int32_t vectors) {
    for (const int32_t depth = p->depth; vectors > 0; vectors--, input += depth, output += depth) {
        for (int32_t i = 0; i < depth; i++) {
            float squares = 0;
            for (int32_t j = mcucc_max(i - p->radius, 0); j < mcucc_min(i + p->radius + 1, depth); j++)
                squares += input[j] * input[j];
            output[i] = input[i] * mcucc_powf(p->bias + p->alpha * squares, -p->beta);
        }
    }
}
