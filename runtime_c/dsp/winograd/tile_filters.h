/* Four 3x3 filters to their 16 Winograd terms each, as words by pair of channels, term and filter. */
#include "portable/core/common.h"

/* `quads` is a quarter of the input channels. */
void mcucc_dsp_tile_filters(const uint32_t *weights, int32_t quads, mcucc_u32 *terms);
