/* The greatest tap of each channel, for a run of int8 pixels. */
#include "helium/channels.h"

struct $kernel {
    struct mcucc_groups groups;
    int32_t taps, low, high;
};

void $kernel(const struct $kernel *p, const mcucc_line *taps, mcucc_s8 *output, int32_t pixels);
