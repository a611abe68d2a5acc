/* Multiplies the quantised filters of a float layer with windows. The integer sums go to the output, and become floats
   there. */
#include "generic/mixed/to_fixed.h"

struct $kernel {
    struct mcucc_mixed_matrix matrix;
    float limit; /* the integer that the largest magnitude becomes */
    float low, high;
    const float *channels; /* a scale and a bias for each */
    int32_t channel_step;  /* 2, or 0 if all have the same */
};

/* A value of `p->limit` in the windows stands for `largest`. */
MCUCC_KERNEL void $kernel__windows(const struct $kernel *p, const void *windows, float largest, void *output,
                                   int32_t count) {
    $multiply__windows(&p->matrix, windows, output, count);
    const float step = largest / p->limit;
    const float low = p->low;
    const float high = p->high;
    const int32_t line = p->matrix.output.pixel_bytes >> 2;
    const int32_t size = count * line;
    const float *channel = p->channels;
    for (mcucc_f32 *first = output, *const end = first + (p->matrix.group_bytes >> 2); first != end; first++) {
        const float scale = step * channel[0];
        const float bias = channel[1];
        int32_t at = 0;
        do {
            float value = (float)((const mcucc_s32 *)first)[at] * scale + bias;
            if ($has_low && MCUCC_COMPARE(value, <, low)) value = low;
            if ($has_high && MCUCC_COMPARE(value, >, high)) value = high;
            first[at] = value;
            at += line;
        } while (at != size);
        channel += p->channel_step;
    }
}

/* The windows of a band of `size` floats, which are converted in place. */
MCUCC_INLINE void $kernel__band(const struct $kernel *p, mcucc_f32 *band, int32_t size, void *output, int32_t count) {
    const float largest = mcucc_largest_magnitude(band, size);
    mcucc_to_fixed(band, size, p->limit / largest, (mcucc_u16 *)band);
    $kernel__windows(p, band, largest, output, count);
}
