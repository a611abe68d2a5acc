/* The filters of a convolution, as multiply.h takes them. */
#include "generic/channels.h"

struct mcucc_filter_runs {
    const int8_t *weights;
    int32_t depth;
    struct mcucc_output_channels channels;
};
