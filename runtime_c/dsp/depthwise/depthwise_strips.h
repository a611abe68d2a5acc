/* Depthwise convolution of one shape. */
#include "dsp/depthwise/strips.h"

struct $kernel {
    struct mcucc_dsp_strips strips;
};

MCUCC_INLINE void $kernel(const struct $kernel *p, const int8_t *input, int32_t ring, mcucc_u32 *scratch,
                          int8_t *output, int32_t first, int32_t count) {
    mcucc_dsp_strips(&p->strips, input, ring, scratch, output, first, count, $routine);
}
