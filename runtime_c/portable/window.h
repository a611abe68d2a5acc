/* Windows that slide over rows in a ring buffer. */
#include "portable/common.h"

struct mcucc_axis {
    int32_t input, output, kernel, stride, dilation, padding;
};

/* Where an input row is. A whole tensor is a ring as high as itself, and needs no division. */
MCUCC_INLINE int32_t mcucc_ring_slot(int32_t row, int32_t ring) {
    return row < ring ? row : (int32_t)((uint32_t)row % (uint32_t)ring);
}

/* The input position that tap k of an output position reads, which may be in the padding. */
MCUCC_INLINE int32_t mcucc_tap(const struct mcucc_axis *axis, int32_t position, int32_t k) {
    return position * axis->stride - axis->padding + k * axis->dilation;
}

/* The same for a transposed convolution, whose strides leave gaps between the input's elements. */
MCUCC_INLINE int32_t mcucc_transposed_tap(const struct mcucc_axis *axis, int32_t position, int32_t k) {
    const int32_t spread = position + axis->padding - k * axis->dilation;
    return spread < 0 || spread % axis->stride ? -1 : spread / axis->stride;
}

MCUCC_INLINE bool mcucc_inside(const struct mcucc_axis *axis, int32_t position) {
    return (uint32_t)position < (uint32_t)axis->input;
}
