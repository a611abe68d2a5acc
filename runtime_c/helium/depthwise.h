/* Depthwise convolution of a run of int8 pixels, with $taps taps and $lanes channels at a time. */
#include "arm/offsets.h"
#include "helium/channels.h"

struct $kernel {
    /* Each group is packed as its biases, the weights of each tap, and the scaling of each vector of sums. */
    struct mcucc_groups groups;
    int32_t zero_point, low, high;
};

/* depthwise.S reads these fields by their offsets. */
MCUCC_ASSERT_OFFSET($kernel, groups, 0);
MCUCC_ASSERT_OFFSET($kernel, zero_point, 16);
MCUCC_ASSERT_OFFSET($kernel, low, 20);
MCUCC_ASSERT_OFFSET($kernel, high, 24);

void $kernel(const struct $kernel *p, const mcucc_line *taps, mcucc_s8 *output, int32_t pixels);
