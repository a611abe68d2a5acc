/* Softmax of floats, or its logarithm. */
#include "portable/core/float_math.h"

struct $kernel {
    int32_t depth;
    float beta;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_f32 *input, mcucc_f32 *output, int32_t vectors) {
    for (const int32_t depth = p->depth; vectors > 0; vectors--) {
        float greatest = input[0];
        float sum = 0;
        for (int32_t i = 1; i < depth; i++) greatest = mcucc_fmaxf(greatest, input[i]);
        for (int32_t i = 0; i < depth; i++) {
            const float exponent = (input[i] - greatest) * p->beta;
            const float power = mcucc_expf(exponent);
            output[i] = $logarithm ? exponent : power;
            sum += power;
        }
        const float norm = $logarithm ? mcucc_logf(sum) : 1.0f / sum;
        for (int32_t i = 0; i < depth; i++) output[i] = $logarithm ? output[i] - norm : output[i] * norm;
        input += depth;
        output += depth;
    }
}
