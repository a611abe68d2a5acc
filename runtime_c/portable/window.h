/* Windows that slide over rows in a ring buffer. */
#include "portable/common.h"

struct mcucc_axis {
    int32_t input, output, kernel, stride, dilation, padding;
};

/* Where an input row is. A whole tensor is a ring as high as itself, and needs no division. */
MCUCC_INLINE int32_t mcucc_ring_slot(int32_t row, int32_t ring) {
    return row < ring ? row : (int32_t)((uint32_t)row % (uint32_t)ring);
}
