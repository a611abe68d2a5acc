/* Lays pixels out for multiply.h, in a block that has room for $pixels.

   Four values a, b, c, d become the words a + c 2^16 and b + d 2^16, and the pixels take turns at that. */
#include "portable/core/common.h"

/* A pixel's values are taken in fours from the end. If the depth is no multiple of 4, the first two fours overlap. */
void $kernel(mcucc_s32 *slot, const mcucc_s8 *input, int32_t depth, int32_t pixels);
