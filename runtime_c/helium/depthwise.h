/* Depthwise convolution of a run of int8 pixels, with $taps taps and $lanes channels at a time. */
#include "helium/channels.h"

struct $kernel {
    /* A group's stream has its biases, the weights of each tap, and the scaling of each vector of sums. */
    struct mcucc_groups groups;
    int32_t zero_point, low, high;
};

void $kernel(const struct $kernel *p, const mcucc_line *taps, mcucc_s8 *output, int32_t pixels);
