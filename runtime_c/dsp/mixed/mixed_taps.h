/* Computes one pixel of a mixed depthwise convolution, whose taps are `offset` bytes after the addresses in a table. */
#include "generic/mixed/mixed_matrix.h"
#include "portable/core/lines.h"

struct $kernel {
    struct mcucc_mixed_matrix matrix;
};

void $kernel(const struct $kernel *p, const mcucc_line *taps, void *output, int32_t pixels, int32_t offset);
