/* Pointwise convolution and fully connected layers of int8 values, $depth to a pixel. */
#include "arm/offsets.h"

struct $kernel {
    /* For every 4 filters: their biases, 16 weights of each in turn, and their scaling. */
    const void *packed;
    int32_t filters, zero_point, low, high;
};

/* matmul.S reads these fields by their offsets. */
MCUCC_ASSERT_OFFSET($kernel, packed, 0);
MCUCC_ASSERT_OFFSET($kernel, filters, 4);
MCUCC_ASSERT_OFFSET($kernel, zero_point, 8);
MCUCC_ASSERT_OFFSET($kernel, low, 12);
MCUCC_ASSERT_OFFSET($kernel, high, 16);

void $kernel(const struct $kernel *p, const mcucc_s8 *input, mcucc_s8 *output, int32_t pixels);
