/* Pooling over the part of each window that is inside the input. A last short block of channels goes back. */
#include "dsp/pooling/pooled.h"
#include "portable/core/window.h"

struct $kernel {
    struct mcucc_axis rows, columns;
    int32_t channels;
    struct mcucc_dsp_activation activation;
};

/* `lines` has the address of each row of the window. */
MCUCC_INLINE void mcucc_dsp_window_$variant(const mcucc_u32 *lines, int32_t height, int32_t offset, int32_t width,
                                            int32_t channels, int8_t *output) {
    for (int32_t channel = 0, last = channels - 4;; channel = mcucc_min(channel + 4, last)) {
        struct mcucc_dsp_pooled pooled = mcucc_dsp_pool_start($averages);
        int32_t row = 0;
        do {
            mcucc_dsp_pool_run($averages, &pooled, (const int8_t *)lines[row] + offset + channel, width, channels);
        } while (++row < height);
        mcucc_dsp_pool_store($averages, pooled, height * width, output + channel);
        if (channel == last) break;
    }
}

MCUCC_KERNEL void $kernel(const struct $kernel *p, const int8_t *input, int32_t ring, mcucc_u32 *lines, int8_t *output,
                          int32_t first, int32_t count) {
    const int32_t channels = p->channels;
    for (int32_t y = first; y < first + count; y++) {
        const int32_t top = mcucc_tap(&p->rows, y, 0);
        const int32_t bottom = mcucc_min(top + p->rows.kernel, p->rows.input);
        int32_t height = 0;
        for (int32_t row = mcucc_max(top, 0); row < bottom; row++) {
            lines[height++] = (uintptr_t)(input + mcucc_ring_slot(row, ring) * p->columns.input * channels);
        }
        for (int32_t x = 0; x < p->columns.output; x++) {
            const int32_t start = mcucc_tap(&p->columns, x, 0);
            const int32_t left = mcucc_max(start, 0);
            const int32_t width = mcucc_min(start + p->columns.kernel, p->columns.input) - left;
            if ($two_by_two) {
                mcucc_dsp_window_$variant(lines, 2, left * channels, 2, channels, output);
            } else {
                mcucc_dsp_window_$variant(lines, height, left * channels, width, channels, output);
            }
            output += channels;
        }
        mcucc_dsp_activate(&p->activation, output - p->columns.output * channels, p->columns.output * channels);
    }
}
