/* Depthwise convolution with $taps taps, of a block of up to $pixels int8 pixels. */
#include "arm/offsets.h"
#include "portable/core/lines.h"
#include "thumb/finish.h"

struct $kernel {
    struct mcucc_channels channels;
};

/* depthwise.S reads these fields by their offsets. */
MCUCC_ASSERT_OFFSET($kernel, channels, 0);

void $kernel(const struct $kernel *p, const mcucc_line *taps, mcucc_s8 *output, int32_t pixels, int32_t offset);
