/* Tiles of 2x2 outputs, which Winograd's convolution computes at once. */
#include "arm/offsets.h"

/* `right` and `down` are the bytes to the next output in each direction, or 0 where that is outside the image. */
struct MCUCC_ALIASING mcucc_dsp_tile {
    int8_t *output;
    int32_t right, down;
};

/* tile_product.S reads these fields by their offsets. */
MCUCC_ASSERT_OFFSET(mcucc_dsp_tile, output, 0);
MCUCC_ASSERT_OFFSET(mcucc_dsp_tile, right, 4);
MCUCC_ASSERT_OFFSET(mcucc_dsp_tile, down, 8);

struct mcucc_dsp_tile_work {
    const mcucc_u32 *filter_terms, *input_terms;
    mcucc_u32 *sums; /* 128 of them */
    const struct mcucc_dsp_tile *tiles, *tiles_end;
    int32_t zero_point;
};

/* tile_product.S reads these fields by their offsets. */
MCUCC_ASSERT_OFFSET(mcucc_dsp_tile_work, filter_terms, 0);
MCUCC_ASSERT_OFFSET(mcucc_dsp_tile_work, input_terms, 4);
MCUCC_ASSERT_OFFSET(mcucc_dsp_tile_work, sums, 8);
MCUCC_ASSERT_OFFSET(mcucc_dsp_tile_work, tiles, 12);
MCUCC_ASSERT_OFFSET(mcucc_dsp_tile_work, tiles_end, 16);
MCUCC_ASSERT_OFFSET(mcucc_dsp_tile_work, zero_point, 20);
