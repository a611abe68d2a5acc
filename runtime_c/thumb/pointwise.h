/* Pointwise convolution and fully connected layers of int8 values, a block of $pixels pixels at a time. */
#include "portable/core/common.h"

struct $kernel {
    int32_t depth;
    struct $multiply multiply;
};

MCUCC_INLINE void $kernel__filters(const struct $multiply *multiply, int32_t depth, const mcucc_s8 *input,
                                   mcucc_s32 *block, mcucc_s8 *output, int32_t pixels) {
    for (;;) {
        const int32_t held = mcucc_min(pixels, $pixels);
        $widen(block + 2 * ($pixels - 1), input, depth, held);
        $multiply(multiply, block, output, held);
        if ((pixels -= held) == 0) return;
        input += $pixels * depth;
        output += $pixels * multiply->stride;
    }
}

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_s8 *input, mcucc_s32 *block, mcucc_s8 *output,
                          int32_t pixels) {
#if $sliced /* so that each slice stays in the flash's cache while all pixels use it */
    for (int32_t channel = 0; channel < p->multiply.stride; channel += p->multiply.channels.count) {
        struct $multiply slice;
        $multiply__slice(&p->multiply, channel, &slice);
        $kernel__filters(&slice, p->depth, input, block, output + channel, pixels);
    }
#else
    $kernel__filters(&p->multiply, p->depth, input, block, output, pixels);
#endif
}
