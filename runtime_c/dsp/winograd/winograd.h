/* 3x3 convolution in tiles of 2x2 outputs, each with 16 multiplications for a channel in place of 36.

   Every term is an integer, so the results are exact. Weights stay in flash as bytes: the terms of four filters are
   worked out again for each batch of tiles. */
#include "dsp/activation.h"
#include "dsp/winograd/tile_filters.h"
#include "dsp/winograd/tile_inputs.h"
#include "portable/core/window.h"

struct $kernel {
    struct mcucc_axis rows, columns;
    int32_t output_channels, zero_point;
    int32_t batch;          /* an even number of tiles */
    const uint32_t *blocks; /* of four filters: their weights, and then their scaling */
    const int8_t *padding;  /* four pixels of zero points */
    struct mcucc_dsp_activation activation;
};

/* Rows from `bottom` on count as padding. A patch that juts out at a side is put together in `spare`. */
MCUCC_KERNEL void mcucc_dsp_patch_$variant(const struct $kernel *p, const int8_t *input, int32_t ring, int32_t top,
                                           int32_t bottom, int32_t left, mcucc_u32 *spare, mcucc_u32 *terms) {
    const bool is_inside = left >= 0 && left + 4 <= p->columns.input;
    const int8_t *rows[4];
    for (int32_t i = 0; i < 4; i++) {
        rows[i] = p->padding;
        if (top + i < 0 || top + i >= bottom) continue;
        const int8_t *const line = input + mcucc_ring_slot(top + i, ring) * p->columns.input * $channels;
        rows[i] = is_inside ? line + left * $channels : (const int8_t *)spare;
        for (int32_t column = left; !is_inside && column < left + 4; column++) {
            const int8_t *pixel = mcucc_inside(&p->columns, column) ? line + column * $channels : p->padding;
            for (int32_t word = 0; word < $channels / 4; word++) *spare++ = mcucc_dsp_load(pixel + 4 * word);
        }
    }
    mcucc_dsp_tile_inputs(rows, $channels, terms);
}

MCUCC_KERNEL void $kernel(const struct $kernel *p, const int8_t *input, int32_t ring, mcucc_u32 *scratch,
                          int8_t *output, int32_t first, int32_t count) {
    const int32_t width = p->columns.output;
    const int32_t channels = p->output_channels;
    const int32_t line = width * channels;
    const int32_t top = first - p->rows.padding;
    const int32_t bottom = mcucc_min(top + count + 2, p->rows.input);
    mcucc_u32 *const input_terms = scratch + 32 * $channels;
    mcucc_u32 *const sums = input_terms + p->batch * 8 * $channels;
    struct mcucc_dsp_tile *const tiles = (struct mcucc_dsp_tile *)(sums + 128);
    for (int32_t y = 0, x = 0; y < count;) {
        int32_t n = 0;
        for (; n < p->batch && y < count; n++) {
            mcucc_u32 *const terms = input_terms + (n & ~1) * 8 * $channels + (n & 1);
            mcucc_dsp_patch_$variant(p, input, ring, top + y, bottom, x - p->columns.padding, scratch, terms);
            tiles[n].output = output + y * line + x * channels;
            tiles[n].right = x + 1 < width ? channels : 0;
            tiles[n].down = y + 1 < count ? line : 0;
            if ((x += 2) >= width) {
                x = 0;
                y += 2;
            }
        }
        if (n & 1) { /* a tile without a partner gets one whose outputs go nowhere that matters */
            tiles[n].output = (int8_t *)(tiles + p->batch);
            tiles[n].right = tiles[n].down = 0;
            n++;
        }
        const struct mcucc_dsp_tile_work work = {scratch, input_terms, sums, tiles, tiles + n, p->zero_point};
        const uint32_t *block = p->blocks;
        for (int32_t channel = 0; channel < channels; channel += 4) {
            mcucc_dsp_tile_filters(block, $channels / 4, scratch);
            $product(&work, block + 9 * $channels, mcucc_min(channel, channels - 4));
            block += 9 * $channels + 12;
        }
    }
    mcucc_dsp_activate(&p->activation, output, count * line);
}
