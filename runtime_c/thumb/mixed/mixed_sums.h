/* Adds the products of one window with a block of filters to their sums. There is no second window to be `apart`. */
#include "portable/core/common.h"

void $kernel(uint32_t *sums, const $T *window, const mcucc_u32 *weights, int32_t depth, int32_t apart);
