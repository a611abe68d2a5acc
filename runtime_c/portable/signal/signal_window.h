/* Multiplies each frame by a window. */
#include "portable/core/common.h"

struct $kernel {
    int32_t size, shift;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_s16 *input, const mcucc_s16 *window, mcucc_s16 *output,
                          int32_t frames) {
    const int32_t size = p->size;
    const int32_t shift = p->shift;
    for (; frames > 0; frames--) {
        for (int32_t i = 0; i < size; i++) {
            *output++ = (int16_t)mcucc_clamp((*input++ * window[i]) >> shift, INT16_MIN, INT16_MAX);
        }
    }
}
