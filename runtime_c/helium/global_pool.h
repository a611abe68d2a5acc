/* Pooling over a whole int8 image, which may arrive a few rows at a time. The call with the last row writes. */
#include "portable/core/common.h"

struct $kernel {
    int32_t height, width, channels, start;
    int32_t reciprocal, low, high;
};

/* `totals` has room for whole vectors. */
void $kernel(const struct $kernel *p, const mcucc_s8 *input, mcucc_s32 *totals, mcucc_s8 *output, int32_t first,
             int32_t count);
