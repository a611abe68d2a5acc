/* The mean of each channel over the taps that are not `padding`, which holds zeros, for a run of int8 pixels. */
#include "helium/channels.h"

struct $kernel {
    struct mcucc_groups groups;
    int32_t taps, low, high;
    const mcucc_s8 *padding;
};

void $kernel(const struct $kernel *p, const mcucc_line *taps, mcucc_s8 *output, int32_t pixels);
