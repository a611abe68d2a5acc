/* Every filter of a layer times a block of up to $pixels pixels that widen.h has laid out. */
#include "thumb/finish.h"

struct $kernel {
    struct mcucc_channels channels;
    int32_t words; /* of a filter's weights */
};

void $kernel(const struct $kernel *p, const mcucc_s32 *block, mcucc_s8 *output, int32_t pixels);
