/* Pointwise convolution and fully connected layers of int8 values, a block of $pairs pairs of pixels at a time. */
#include "portable/core/common.h"

struct $kernel {
    struct mcucc_filter_runs filters;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_s8 *input, mcucc_s32 *block, mcucc_s8 *output,
                          int32_t pixels) {
    const int32_t depth = p->filters.depth;
    do {
        const int32_t held = mcucc_min(pixels, 2 * $pairs);
        mcucc_s32 *words = block;
        for (int32_t left = held; left > 0; left -= 2) {
            const mcucc_s8 *second = (left > 1) ? input + depth : input;
            $widen(words++, input, second, depth);
            input = second + depth;
        }
        if (held > 2 * $tail_pairs) {
            $multiply(&p->filters, block, output, held);
        } else {
            $tail(&p->filters, block, output, held);
        }
        output += held * p->filters.channels.count;
        pixels -= held;
    } while (pixels > 0);
}
