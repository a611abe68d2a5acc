/* Pointwise convolution and fully connected layers of int8 values, $depth to a pixel. */
#include "portable/core/common.h"

struct $kernel {
    /* For every 4 filters: their biases, their weights in turns of 16 bytes, and their scaling. */
    const void *stream;
    int32_t filters, zero_point, low, high;
};

void $kernel(const struct $kernel *p, const mcucc_s8 *input, mcucc_s8 *output, int32_t pixels);
