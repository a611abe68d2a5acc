/* Multiplies every filter of a mixed layer with `count` groups of $pixels windows. */
#include "generic/mixed/mixed_matrix.h"

void $kernel(const struct mcucc_mixed_matrix *p, const void *windows, void *output, int32_t count);
