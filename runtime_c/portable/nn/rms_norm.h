/* Divides each vector by its root mean square, then applies a gain and perhaps an offset. */
#include "portable/core/float_math.h"

struct $kernel {
    int32_t depth;
    float epsilon;
    int32_t gain_step, offset_step; /* 0 if one value serves all elements */
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_f32 *input, const mcucc_f32 *gains,
                          const mcucc_f32 *offsets, mcucc_f32 *output, int32_t vectors) {
    for (const int32_t depth = p->depth; vectors > 0; vectors--) {
        float squares = 0;
        for (int32_t i = 0; i < depth; i++) squares += input[i] * input[i];
        const float scale = 1.0f / mcucc_sqrtf(squares / (float)depth + p->epsilon);
        for (int32_t i = 0; i < depth; i++) {
            output[i] = input[i] * scale * gains[i * p->gain_step] + (offsets ? offsets[i * p->offset_step] : 0.0f);
        }
        input += depth;
        output += depth;
    }
}
