/* Widens adjacent pixels into the left or the right windows of pair_product.S, which are every other word. */
#include "dsp/widen.h"

MCUCC_KERNEL void mcucc_dsp_widen_pixels(const int8_t *source, int32_t pixels, int32_t channels, mcucc_u32 *side) {
    if (channels & 3) {
        for (; pixels > 0; pixels--) {
            side = mcucc_dsp_widen_any(source, channels, side, 2);
            source += channels;
        }
    } else {
        (void)mcucc_dsp_widen(source, pixels * channels >> 2, side, 2);
    }
}
