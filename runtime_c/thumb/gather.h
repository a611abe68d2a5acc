/* Copies one pixel's window, $run bytes from each of its rows, to a patch. */
#include "arm/offsets.h"
#include "portable/core/lines.h"

struct $kernel {
    int32_t rows, line_bytes;
    int32_t padding; /* the zero point in every byte */
};

/* gather.S reads these fields by their offsets. */
MCUCC_ASSERT_OFFSET($kernel, rows, 0);
MCUCC_ASSERT_OFFSET($kernel, line_bytes, 4);
MCUCC_ASSERT_OFFSET($kernel, padding, 8);

/* `offset` is where the window starts in a line. */
void $kernel(const struct $kernel *p, const mcucc_line *lines, mcucc_s8 *patch, int32_t offset);
