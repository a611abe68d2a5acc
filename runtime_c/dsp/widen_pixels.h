/* Adjacent pixels to one side of the pairs of windows. */
#include "dsp/widen.h"

MCUCC_KERNEL void mcucc_dsp_widen_pixels(const int8_t *source, int32_t pixels, int32_t channels, mcucc_u32 *side) {
    if (channels & 3)
        for (; pixels > 0; pixels--, source += channels) side = mcucc_dsp_widen_any(source, channels, side, 2);
    else
        mcucc_dsp_widen(source, pixels * channels >> 2, side, 2);
}
