/* winograd.h in pieces, between which the terms wait in scratch. For each batch of tiles, one piece works out their
   terms and one more multiplies them by each block of filters. A narrow activation then takes a piece for each row.

   A call does up to `pieces` of them. `done` counts them, and is 0 again at the end. */
#include "dsp/activation.h"

struct $kernel {
    struct $whole layer;
};

MCUCC_KERNEL void $kernel(const struct $kernel *self, const int8_t *input, int32_t ring, mcucc_u32 *scratch,
                          int8_t *output, int32_t first, int32_t count, int32_t pieces, uint32_t *done) {
    const struct $whole *const p = &self->layer;
    const int32_t width = p->columns.output;
    const int32_t channels = p->output_channels;
    const int32_t line = width * channels;
    const int32_t top = first - p->rows.padding;
    const int32_t tiles_in_row = (width + 1) / 2;
    const int32_t all_tiles = tiles_in_row * ((count + 1) / 2);
    const int32_t per_batch = 1 + (channels + 3) / 4;
    const int32_t products = per_batch * ((all_tiles + p->batch - 1) / p->batch);
    const int32_t total = products + (p->activation.is_narrow ? count : 0);
    const int32_t stop = mcucc_min((int32_t)*done + pieces, total);
    mcucc_u32 *const input_terms = scratch + 32 * $channels;
    mcucc_u32 *const sums = input_terms + p->batch * 8 * $channels;
    struct mcucc_dsp_tile *const tiles = (struct mcucc_dsp_tile *)(sums + 128);
    for (int32_t piece = (int32_t)*done; piece < stop; piece++) {
        const int32_t first_tile = piece / per_batch * p->batch;
        const int32_t n = mcucc_min(p->batch, all_tiles - first_tile);
        const int32_t block = piece % per_batch - 1;
        if (piece >= products) {
            mcucc_dsp_activate(&p->activation, output + (piece - products) * line, line);
        } else if (block >= 0) {
            const uint32_t *const filters = p->blocks + block * (9 * $channels + 12);
            const struct mcucc_dsp_tile *const end = tiles + n + (n & 1);
            const struct mcucc_dsp_tile_work work = {scratch, input_terms, sums, tiles, end, p->zero_point};
            mcucc_dsp_tile_filters(filters, $channels / 4, scratch);
            $product(&work, filters + 9 * $channels, mcucc_min(4 * block, channels - 4));
        } else {
            const int32_t bottom = mcucc_min(top + count + 2, p->rows.input);
            for (int32_t i = 0; i < n; i++) {
                const int32_t y = 2 * ((first_tile + i) / tiles_in_row);
                const int32_t x = 2 * ((first_tile + i) % tiles_in_row);
                mcucc_u32 *const terms = input_terms + (i & ~1) * 8 * $channels + (i & 1);
                mcucc_dsp_patch_$variant(p, input, ring, top + y, bottom, x - p->columns.padding, scratch, terms);
                tiles[i].output = output + y * line + x * channels;
                tiles[i].right = x + 1 < width ? channels : 0;
                tiles[i].down = y + 1 < count ? line : 0;
            }
            if (n & 1) { /* a tile without a partner gets one whose outputs go nowhere that matters */
                tiles[n].output = (int8_t *)(tiles + p->batch);
                tiles[n].right = tiles[n].down = 0;
            }
        }
    }
    *done = stop == total ? 0u : (uint32_t)stop;
}
