/* Scales each vector to a length of 1, unless it is shorter than 1e-6. */
#include "portable/core/float_math.h"

struct $kernel {
    int32_t depth;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_f32 *input, mcucc_f32 *output, int32_t vectors) {
    for (const int32_t depth = p->depth; vectors > 0; vectors--) {
        float squares = 0;
        for (int32_t i = 0; i < depth; i++) squares += input[i] * input[i];
        const float scale = 1.0f / mcucc_fmaxf(mcucc_sqrtf(squares), 1e-6f);
        for (int32_t i = 0; i < depth; i++) output[i] = input[i] * scale;
        input += depth;
        output += depth;
    }
}
