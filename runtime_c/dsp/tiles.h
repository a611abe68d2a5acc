/* Tiles of 2x2 outputs, which Winograd's convolution computes at once. */
#include "portable/core/common.h"

/* A step is 0 where the tile juts out of the image. */
struct MCUCC_ALIASING mcucc_dsp_tile {
    int8_t *output;
    int32_t right, down;
};

/* Assembly loads these fields in this order. */
struct mcucc_dsp_tile_work {
    const mcucc_u32 *filter_terms, *input_terms;
    mcucc_u32 *sums; /* 128 of them */
    const struct mcucc_dsp_tile *tiles, *tiles_end;
    int32_t zero_point;
};
