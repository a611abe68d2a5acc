/* The cells of a plain recurrent layer. */
#include "portable/core/common.h"

struct $kernel {
    int32_t units;
};

MCUCC_INLINE void $kernel(const struct $kernel *p, const mcucc_f32 *from_input, const mcucc_f32 *from_hidden,
                          mcucc_f32 *hidden, void *memory) {
    (void)memory;
    for (int32_t i = 0; i < p->units; i++) hidden[i] = $activation(from_input[i] + from_hidden[i]);
}
