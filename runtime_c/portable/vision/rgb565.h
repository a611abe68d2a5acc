/* Reads pixel x of an RGB565 row, and returns its brightness. The low byte comes first unless `is_swapped`. */
#include "portable/vision/camera_taps.h"

MCUCC_INLINE int32_t mcucc_rgb565(const mcucc_u8 *row, int32_t x, bool is_swapped, int32_t *rgb) {
    const uint32_t low = row[(2 * x) + (is_swapped ? 1 : 0)];
    const uint32_t high = row[(2 * x) + (is_swapped ? 0 : 1)];
    /* Times 255 / 31 or 255 / 63, rounded down. */
    rgb[0] = (int32_t)(((high >> 3) * 1053u) >> 7);
    rgb[1] = (int32_t)(((((high & 7u) << 3) | (low >> 5)) * 4145u) >> 10);
    rgb[2] = (int32_t)(((low & 31u) * 1053u) >> 7);
    return mcucc_luma(rgb);
}
