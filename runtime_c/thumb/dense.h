/* A fully connected layer on one int8 vector, $filters filters at a time. It needs no scratch. */
#include "arm/offsets.h"
#include "thumb/finish.h"

struct $kernel {
    struct mcucc_channels channels;
    int32_t depth; /* a multiple of 4 */
};

/* dense.S reads these fields by their offsets. */
MCUCC_ASSERT_OFFSET($kernel, channels, 0);
MCUCC_ASSERT_OFFSET($kernel, depth, 12);

void $kernel(const struct $kernel *p, const mcucc_s8 *input, mcucc_s8 *output);
