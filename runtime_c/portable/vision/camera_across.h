/* Converts a camera's rows to bytes of the model's colours, and scales them to the model's width. */
#include "portable/core/unroll.h"
#include "portable/vision/camera_taps.h"

struct $kernel {
    int32_t row_bytes;
    int32_t top, bottom; /* rows outside these are cropped */
    struct mcucc_camera_taps across;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_u8 *input, mcucc_u8 *output, int32_t first,
                          int32_t count) {
    const int32_t width = p->across.stop - p->across.start;
    for (int32_t y = mcucc_max(first, p->top); y < mcucc_min(first + count, p->bottom); y++) {
        const mcucc_u8 *row = input + ((y - first) * p->row_bytes);
        mcucc_u8 *pixel = output + ((y - first) * width * $channels);
        for (int32_t x = 0; x < width; x++) {
            const uint16_t *span = p->across.spans + (2 * x);
            const int32_t *weights = p->across.weights + (x * p->across.most);
            int32_t sums[3] = {MCUCC_HALF_WEIGHT, MCUCC_HALF_WEIGHT, MCUCC_HALF_WEIGHT};
            for (int32_t tap = 0; tap < (int32_t)span[1]; tap++) {
                int32_t rgb[3];
                const int32_t luma = $decode(row, (int32_t)span[0] + tap, $is_swapped != 0, rgb);
                MCUCC_UNROLL
                for (int32_t c = 0; c < $channels; c++) sums[c] += weights[tap] * (($channels == 1) ? luma : rgb[c]);
            }
            MCUCC_UNROLL
            for (int32_t c = 0; c < $channels; c++) pixel[c] = (mcucc_u8)(sums[c] >> MCUCC_WEIGHT_BITS);
            pixel += $channels;
        }
    }
}
