/* The geometry of a sliding window. A tap is one position within the window. The input's rows may be in a ring buffer
 * of `ring` rows, where row y is stored in slot y modulo `ring`. */
#include "portable/core/common.h"

struct mcucc_axis {
    int32_t input;    /* the input's size along this axis */
    int32_t output;   /* the output's */
    int32_t kernel;   /* the window's, in taps */
    int32_t stride;   /* between two windows */
    int32_t dilation; /* between two taps */
    int32_t padding;  /* before the input's first element */
};

/* The slot that holds an input row. If the ring holds the whole tensor, no division is needed. */
MCUCC_INLINE int32_t mcucc_ring_slot(int32_t row, int32_t ring) {
    return (row < ring) ? row : (int32_t)((uint32_t)row % (uint32_t)ring);
}

/* The input position that tap k of an output position reads, which may be in the padding. */
MCUCC_INLINE int32_t mcucc_tap(const struct mcucc_axis *axis, int32_t position, int32_t k) {
    return (position * axis->stride) - axis->padding + (k * axis->dilation);
}

MCUCC_INLINE bool mcucc_inside(const struct mcucc_axis *axis, int32_t position) {
    return (uint32_t)position < (uint32_t)axis->input;
}

/* The taps of one window that are inside the input: `count` of them, from input `position` and tap `k` on. */
struct mcucc_taps {
    int32_t count;
    int32_t position;
    int32_t position_step;
    int32_t k;
    int32_t k_step;
};

MCUCC_INLINE struct mcucc_taps mcucc_taps(const struct mcucc_axis *axis, int32_t position) {
    int32_t k = 0;
    int32_t end = axis->kernel;
    while ((k < end) && (mcucc_tap(axis, position, k) < 0)) k++;
    while ((k < end) && (mcucc_tap(axis, position, end - 1) >= axis->input)) end--;
    const int32_t first = (k < end) ? mcucc_tap(axis, position, k) : 0;
    return (struct mcucc_taps){end - k, first, mcucc_min(axis->dilation, axis->input), k, 1};
}

/* The same for a transposed convolution, whose strides leave gaps between the input's elements. */
MCUCC_INLINE struct mcucc_taps mcucc_transposed_taps(const struct mcucc_axis *axis, int32_t position) {
    const int32_t spread = position + axis->padding;
    const int32_t stride = axis->stride;
    const int32_t first = mcucc_max(0, (spread - axis->kernel + stride) / stride);
    const int32_t count = mcucc_min((spread / stride) + 1, axis->input) - first;
    if (count <= 0) return (struct mcucc_taps){0, 0, 0, 0, 0};
    return (struct mcucc_taps){count, first, 1, spread - (first * stride), -mcucc_min(stride, axis->kernel)};
}
