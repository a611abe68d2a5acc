/* Pooling over the part of each window that is inside the input. */
#include "portable/core/window.h"

struct $kernel {
    struct mcucc_axis rows, columns;
    int32_t channels;
    $Sum low, high;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const $T *input, int32_t ring, $T *output, int32_t first,
                          int32_t count) {
    const int32_t channels = p->channels;
    const int32_t line = p->columns.input * channels;
    for (int32_t y = first; y < first + count; y++) {
        const int32_t top = mcucc_tap(&p->rows, y, 0);
        const int32_t height = mcucc_min(top + p->rows.kernel, p->rows.input) - mcucc_max(top, 0);
        const int32_t first_line = mcucc_ring_slot(mcucc_max(top, 0), ring) * line;
        for (int32_t x = 0; x < p->columns.output; x++) {
            const int32_t left = mcucc_tap(&p->columns, x, 0);
            const int32_t width = mcucc_min(left + p->columns.kernel, p->columns.input) - mcucc_max(left, 0);
            const $T *corner = input + mcucc_max(left, 0) * channels;
            for (int32_t channel = 0; channel < channels; channel++) {
                $Sum total = $start;
                for (int32_t rows = height, at = first_line; rows > 0; rows--) {
                    for (int32_t i = 0; i < width * channels; i += channels) {
                        const $Sum value = corner[at + channel + i];
                        total = $combine;
                    }
                    at = at + line == ring * line ? 0 : at + line;
                }
                const $Sum size = ($Sum)(height * width);
                const $Sum result = $result;
                (void)size;
                *output++ = ($T)(MCUCC_COMPARE(result, <, p->low)    ? p->low
                                 : MCUCC_COMPARE(result, >, p->high) ? p->high
                                                                     : result);
            }
        }
    }
}
