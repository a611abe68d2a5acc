/* Reads pixel x of a row of one byte for each pixel, and returns its brightness. */
#include "portable/vision/camera_taps.h"

MCUCC_INLINE int32_t mcucc_gray(const mcucc_u8 *row, int32_t x, bool is_swapped, int32_t *rgb) {
    (void)is_swapped;
    for (int32_t c = 0; c < 3; c++) rgb[c] = row[x];
    return row[x];
}
