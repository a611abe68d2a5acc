/* Copies `bytes`, a multiple of 8. */
#include "portable/core/common.h"

void $kernel(void *copy, const void *blocks, int32_t bytes);
