/* Pooling over a whole int8 image, which may arrive a few rows at a time. The call with the last row writes. */
#include "arm/offsets.h"

struct $kernel {
    int32_t height, width, channels, start;
    int32_t reciprocal, low, high;
};

/* global_pool.S reads these fields by their offsets. */
MCUCC_ASSERT_OFFSET($kernel, height, 0);
MCUCC_ASSERT_OFFSET($kernel, width, 4);
MCUCC_ASSERT_OFFSET($kernel, channels, 8);
MCUCC_ASSERT_OFFSET($kernel, start, 12);
MCUCC_ASSERT_OFFSET($kernel, reciprocal, 16);
MCUCC_ASSERT_OFFSET($kernel, low, 20);
MCUCC_ASSERT_OFFSET($kernel, high, 24);

/* `totals` has room for whole vectors. */
void $kernel(const struct $kernel *p, const mcucc_s8 *input, mcucc_s32 *totals, mcucc_s8 *output, int32_t first,
             int32_t count);
