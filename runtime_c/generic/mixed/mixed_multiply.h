/* Multiplies every filter of a mixed layer with evenly spaced windows: two at a time, and then any that is left. */
#include "generic/mixed/mixed_matrix.h"

struct $kernel {
    struct mcucc_mixed_matrix matrix;
};

MCUCC_INLINE void $kernel__windows(const struct mcucc_mixed_matrix *p, const void *windows, void *output,
                                   int32_t count) {
    const int32_t paired = $has_pairs ? count & ~1 : 0;
    if (paired) $pairs(p, windows, output, paired >> 1);
    if ($has_single && count > paired) {
        $single(p, (const mcucc_s8 *)windows + paired * p->advance, (mcucc_s8 *)output + paired * p->output.pixel_bytes,
                count - paired);
    }
}

/* The windows of a band of `size` values. */
MCUCC_INLINE void $kernel__band(const struct $kernel *p, const void *band, int32_t size, void *output, int32_t count) {
    (void)size;
    $kernel__windows(&p->matrix, band, output, count);
}

/* A pointwise layer whose pixels are the windows. */
MCUCC_KERNEL void $kernel(const struct $kernel *p, const void *input, void *output, int32_t pixels) {
    $kernel__windows(&p->matrix, input, output, pixels);
}
