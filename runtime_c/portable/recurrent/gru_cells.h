/* The cells of a GRU as Keras has it: update, reset and candidate gates, with the reset applied after the product. */
#include "portable/core/float_math.h"

struct $kernel {
    int32_t units, stride;
};

MCUCC_INLINE void $kernel(const struct $kernel *p, const mcucc_f32 *from_input, const mcucc_f32 *from_hidden,
                          mcucc_f32 *hidden, void *memory) {
    (void)memory;
    for (int32_t i = 0, stride = p->stride; i < p->units; i++) {
        const float update = mcucc_logisticf(from_input[i] + from_hidden[i]);
        const float reset = mcucc_logisticf(from_input[i + stride] + from_hidden[i + stride]);
        const float candidate = mcucc_tanhf(from_input[i + 2 * stride] + reset * from_hidden[i + 2 * stride]);
        hidden[i] = update * hidden[i] + (1.0f - update) * candidate;
    }
}
