/* Copies one pixel's window, $run bytes from each of its rows, to a patch. */
#include "portable/core/lines.h"

struct $kernel {
    int32_t rows, line_bytes;
    int32_t padding; /* the zero point in every byte */
};

/* `offset` is where the window starts in a line. */
void $kernel(const struct $kernel *p, const mcucc_line *lines, mcucc_s8 *patch, int32_t offset);
