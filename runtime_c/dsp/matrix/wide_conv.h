/* Convolution of int16 values by int8 weights, two pixels at a time, for filters whose sums fit 32 bits. */
#include "portable/core/window.h"

/* An output is (sum * multiplier + offset) / 2^(32 + shift). The offset holds the bias and the rounding. */
struct mcucc_dsp_wide_channel {
    mcucc_u32 offset_low, offset_high;
    mcucc_s32 multiplier, shift;
};

struct $kernel {
    struct mcucc_axis rows, columns;
    int32_t input_channels, output_channels;
    int32_t length; /* of a filter, with the zeros that make it a multiple of 8 */
    int32_t low, high;
    const void *weights;
    const struct mcucc_dsp_wide_channel *channels;
};

/* Copies one window, in pairs of values that leave room for the other pixel's pairs between them. */
static void mcucc_dsp_wide_gather(const struct $kernel *p, const mcucc_s16 *input, int32_t ring, int32_t y, int32_t x,
                                  mcucc_u32 *pairs) {
    const int32_t depth = p->input_channels;
    for (int32_t ky = 0, at = 0; ky < p->rows.kernel; ky++) {
        const int32_t row = mcucc_tap(&p->rows, y, ky);
        const int32_t line = mcucc_inside(&p->rows, row) ? mcucc_ring_slot(row, ring) * p->columns.input : -1;
        for (int32_t kx = 0; kx < p->columns.kernel; kx++) {
            const int32_t column = mcucc_tap(&p->columns, x, kx);
            const int32_t end = at + depth;
            const mcucc_s16 *pixel =
                line >= 0 && mcucc_inside(&p->columns, column) ? input + (line + column) * depth : NULL;
            if (pixel && depth % 2 == 0) {
                for (const mcucc_u32 *words = (const void *)pixel; at != end; at += 2) pairs[at] = *words++;
            }
            for (; at != end; at++) ((mcucc_s16 *)pairs)[2 * at - (at & 1)] = pixel ? *pixel++ : 0;
        }
    }
}

MCUCC_INLINE int16_t mcucc_dsp_wide_output(struct mcucc_dsp_wide_channel c, int32_t sum, int32_t low, int32_t high) {
    const uint64_t total = ((uint64_t)c.offset_high << 32 | c.offset_low) + (uint64_t)((int64_t)sum * c.multiplier);
    return (int16_t)mcucc_clamp((int32_t)(total >> 32) >> c.shift, low, high);
}

/* The two outputs are the same pixel if there is only one. */
MCUCC_KERNEL void mcucc_dsp_wide_finish(const struct $kernel *p, const mcucc_s32 *sums, mcucc_s16 *left,
                                        mcucc_s16 *right) {
    const int32_t low = p->low;
    const int32_t high = p->high;
    for (const struct mcucc_dsp_wide_channel *c = p->channels, *end = c + p->output_channels; c != end; sums += 2) {
        const struct mcucc_dsp_wide_channel channel = *c++;
        const int32_t first = sums[0];
        const int32_t second = sums[1];
        *right++ = mcucc_dsp_wide_output(channel, second, low, high);
        *left++ = mcucc_dsp_wide_output(channel, first, low, high);
    }
}

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_s16 *input, int32_t ring, mcucc_u32 *windows,
                          mcucc_s16 *output, int32_t first, int32_t count) {
    const int32_t channels = p->output_channels;
    mcucc_s32 *sums = (mcucc_s32 *)windows + p->length;
    for (int32_t left = count * p->columns.output, y = first, x = 0; left > 0;) {
        const int32_t pixels = mcucc_min(left, 2);
        for (int32_t pixel = 0; pixel < pixels; pixel++) {
            mcucc_dsp_wide_gather(p, input, ring, y, x, windows + pixel);
            if (++x == p->columns.output) {
                x = 0;
                y++;
            }
        }
        $sums(windows, p->weights, sums, sums + 2 * channels);
        mcucc_dsp_wide_finish(p, sums, output, output + (pixels - 1) * channels);
        output += pixels * channels;
        left -= pixels;
    }
}
