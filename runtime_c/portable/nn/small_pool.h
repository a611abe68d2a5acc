/* Pooling with a small window whose size is compiled in. A window that reaches into the padding takes a slower way. */
#include "portable/core/unroll.h"
#include "portable/core/window.h"

struct $kernel {
    struct mcucc_axis rows, columns;
    int32_t channels;
    $Sum low, high;
};

/* Pools one channel's window, which starts `at` elements into each of these lines. */
MCUCC_INLINE $T mcucc_pooled_$variant(const struct $kernel *p, const $T *const *lines, int32_t at, int32_t height,
                                      int32_t width) {
    $Sum total = lines[0][at];
    MCUCC_UNROLL
    for (int32_t row = 0; row < $height; row++) {
        MCUCC_UNROLL
        for (int32_t column = 0; column < $width; column++) {
            if (((row == 0) && (column == 0)) || (row >= height) || (column >= width)) continue;
            const $Sum value = lines[row][at + column * $channels];
            total = $combine;
        }
    }
    const $Sum size = height * width;
    const $Sum result = $result;
    (void)size;
    return ($T)($is_clamped ? mcucc_clamp(result, p->low, p->high) : result);
}

MCUCC_KERNEL void $kernel(const struct $kernel *restrict p, const $T *input, int32_t ring, $T *output, int32_t first,
                          int32_t count) {
    const int32_t channels = $channels;
    for (int32_t y = first; y < first + count; y++) {
        const int32_t top = mcucc_tap(&p->rows, y, 0);
        const int32_t bottom = mcucc_min(top + $height, p->rows.input);
        const int32_t height = $is_padded ? bottom - mcucc_max(top, 0) : $height;
        const $T *lines[$height];
        MCUCC_UNROLL
        for (int32_t row = 0; row < $height; row++) {
            const int32_t slot = mcucc_ring_slot(bottom - mcucc_max(height - row, 1), ring);
            lines[row] = input + slot * p->columns.input * channels;
        }
        const $T *const row_end = output + p->columns.output * channels;
        for (int32_t start = -p->columns.padding; output != row_end; start += p->columns.stride) {
            const int32_t left = $is_padded ? mcucc_max(start, 0) : start;
            const int32_t width = $is_padded ? mcucc_min(start + $width, p->columns.input) - left : $width;
            int32_t at = left * channels;
            const $T *const end = output + channels;
            if ((height == $height) && (width == $width)) {
                do {
                    *output++ = mcucc_pooled_$variant(p, lines, at++, $height, $width);
                } while (output != end);
            }
            while (output != end) *output++ = mcucc_pooled_$variant(p, lines, at++, height, width);
        }
    }
}
