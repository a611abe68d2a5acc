/* Pointwise convolution and fully connected layers of int8 values, a block of $pixels pixels at a time. */
#include "portable/core/common.h"

struct $kernel {
    int32_t depth;
    struct $multiply multiply;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_s8 *input, mcucc_s32 *block, mcucc_s8 *output,
                          int32_t pixels) {
    for (;;) {
        const int32_t held = mcucc_min(pixels, $pixels);
        $widen(block + 2 * ($pixels - 1), input, p->depth, held);
        $multiply(&p->multiply, block, output, held);
        if ((pixels -= held) == 0) return;
        input += $pixels * p->depth;
        output += $pixels * p->multiply.channels.count;
    }
}
