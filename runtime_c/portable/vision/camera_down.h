/* Scales rows of bytes to the model's height, adds any black borders, and gives each level the input's value for it. */
#include "portable/core/unroll.h"
#include "portable/core/window.h"
#include "portable/vision/camera_taps.h"

struct $kernel {
    int32_t width, left, right; /* columns outside the last two are black */
    struct mcucc_camera_taps down;
    const void *levels; /* 256 values, or so many for each channel */
    int32_t level_step; /* from one channel's to the next */
    int32_t black;      /* without `levels`, it is added to each level */
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_u8 *input, int32_t ring, $Value *output, int32_t first,
                          int32_t count) {
    const $Value *levels = p->levels;
    const int32_t row_bytes = (p->right - p->left) * $channels;
    for (int32_t y = first; y < (first + count); y++) {
        const bool is_inside = (y >= p->down.start) && (y < p->down.stop);
        const int32_t row = is_inside ? (y - p->down.start) : 0;
        const int32_t first_slot = mcucc_ring_slot(p->down.spans[2 * row], ring);
        const int32_t taps = is_inside ? (int32_t)p->down.spans[(2 * row) + 1] : 0;
        const int32_t *weights = p->down.weights + (row * p->down.most);
        for (int32_t x = 0; x < p->width; x++) {
            int32_t sums[3] = {MCUCC_HALF_WEIGHT, MCUCC_HALF_WEIGHT, MCUCC_HALF_WEIGHT};
            if ((x >= p->left) && (x < p->right)) {
                int32_t slot = first_slot;
                for (int32_t tap = 0; tap < taps; tap++) {
                    const mcucc_u8 *pixel = input + ((slot * row_bytes) + ((x - p->left) * $channels));
                    MCUCC_UNROLL
                    for (int32_t c = 0; c < $channels; c++) sums[c] += weights[tap] * (int32_t)pixel[c];
                    slot = ((slot + 1) == ring) ? 0 : (slot + 1);
                }
            }
            MCUCC_UNROLL
            for (int32_t c = 0; c < $channels; c++) {
                const int32_t level = sums[c] >> MCUCC_WEIGHT_BITS;
                output[c] = ($has_table != 0) ? levels[(c * p->level_step) + level] : ($Value)(level + p->black);
            }
            output += $channels;
        }
    }
}
