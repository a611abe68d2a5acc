/* Every filter of a layer times a block of up to $pixels pixels that widen.h has laid out. */
#include "arm/offsets.h"
#include "thumb/finish.h"

struct $kernel {
    struct mcucc_channels channels;
    int32_t words; /* of a filter's weights */
};

/* multiply.S reads these fields by their offsets. */
MCUCC_ASSERT_OFFSET($kernel, channels, 0);
MCUCC_ASSERT_OFFSET($kernel, words, 12);

void $kernel(const struct $kernel *p, const mcucc_s32 *block, mcucc_s8 *output, int32_t pixels);
