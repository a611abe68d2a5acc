/* The sums of `length` inputs, each plus `offset`, times eight interleaved filters. */
#include "portable/core/common.h"

void $kernel(void *sums, const void *input, const void *weights, int32_t length, int32_t offset);
