/* The greatest tap of each channel, for a run of int8 pixels. */
#include "arm/offsets.h"
#include "helium/channels.h"

struct $kernel {
    struct mcucc_groups groups;
    int32_t taps, low, high;
};

/* max_pool.S reads these fields by their offsets. */
MCUCC_ASSERT_OFFSET($kernel, groups, 0);
MCUCC_ASSERT_OFFSET($kernel, taps, 16);
MCUCC_ASSERT_OFFSET($kernel, low, 20);
MCUCC_ASSERT_OFFSET($kernel, high, 24);

void $kernel(const struct $kernel *p, const mcucc_line *taps, mcucc_s8 *output, int32_t pixels);
