/* Both pixels' sums for each filter, in blocks of four filters until `end` is reached. The windows end at `sums`. */
#include "portable/core/common.h"

void $kernel(const mcucc_u32 *windows, const void *weights, mcucc_s32 *sums, const mcucc_s32 *end);
