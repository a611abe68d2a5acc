/* What a layer needs to turn each output channel's sum into an int8 value. */
#include "portable/core/common.h"

struct mcucc_channel {
    int32_t bias, multiplier;
    int32_t offset; /* the output's zero point, and what rounds the result */
    int32_t shift;
};

struct mcucc_output_channels {
    const void *each; /* an array of struct mcucc_channel */
    int32_t count, low, high;
};
