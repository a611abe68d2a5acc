/* Reads pixel x of a row of Y, U, Y, V, or if `is_swapped` of U, Y, V, Y, and returns its brightness. The values have
 * the full range, as in JPEG. */
#include "portable/vision/camera_taps.h"

MCUCC_INLINE int32_t mcucc_yuv422(const mcucc_u8 *row, int32_t x, bool is_swapped, int32_t *rgb) {
    const mcucc_u8 *colour = row + ((4 * (x >> 1)) + (is_swapped ? 0 : 1));
    const int32_t y = row[(2 * x) + (is_swapped ? 1 : 0)];
    const int32_t u = (int32_t)colour[0] - 128;
    const int32_t v = (int32_t)colour[2] - 128;
    rgb[0] = mcucc_clamp(y + ((91881 * v) >> 16), 0, 255);
    rgb[1] = mcucc_clamp(y + (((-22554 * u) - (46802 * v)) >> 16), 0, 255);
    rgb[2] = mcucc_clamp(y + ((116130 * u) >> 16), 0, 255);
    return y;
}
