/* Copies the windows of adjacent pixels, $run bytes from each of their rows, to one patch after another. */
#include "arm/offsets.h"
#include "portable/core/lines.h"

struct $kernel {
    int32_t rows, line_bytes, step, zero_point;
};

/* gather.S reads these fields by their offsets. */
MCUCC_ASSERT_OFFSET($kernel, rows, 0);
MCUCC_ASSERT_OFFSET($kernel, line_bytes, 4);
MCUCC_ASSERT_OFFSET($kernel, step, 8);
MCUCC_ASSERT_OFFSET($kernel, zero_point, 12);

/* `offset` is where the first window starts in a line. Up to 15 bytes after the last patch are overwritten. */
void $kernel(const struct $kernel *p, const mcucc_line *lines, mcucc_s8 *patches, int32_t offset, int32_t pixels);
