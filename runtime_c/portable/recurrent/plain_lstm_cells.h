/* The cells of the usual float LSTM: with tanh, and without peepholes, normalisation or a projection. Its gates come in
 * the order forget, candidate, output and input. */
#include "portable/core/float_math.h"

struct $kernel {
    int32_t units, stride;
    float clip;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_f32 *from_input, const mcucc_f32 *from_hidden,
                          mcucc_f32 *hidden, mcucc_f32 *cell) {
    const int32_t stride = p->stride;
    const float clip = p->clip;
    for (const mcucc_f32 *const end = cell + p->units; cell != end; from_input++) {
        const float kept = mcucc_logisticf(from_input[0] + from_hidden[0]);
        const float candidate = mcucc_tanhf(from_input[stride] + from_hidden[stride]);
        const float taken = mcucc_logisticf(from_input[3 * stride] + from_hidden[3 * stride]);
        float value = kept * *cell + taken * candidate;
        if (MCUCC_UNLIKELY(!mcucc_is_within(value, clip))) value = mcucc_clampf(value, -clip, clip);
        *cell++ = value;
        *hidden++ = mcucc_logisticf(from_input[2 * stride] + from_hidden[2 * stride]) * mcucc_tanhf(value);
        from_hidden++;
    }
}
