/* A mixed convolution. The input under a run of outputs is copied to a band, column by column, so that their windows
   are contiguous and overlap. If the input is one pixel wide, the run goes down and each row is a column. Each group
   of channels has its own filters, and gets the band in turn. */
#include "generic/mixed/mixed_matrix.h"
#include "portable/core/window.h"

struct $kernel {
    struct $multiply groups[$groups];
    struct mcucc_axis rows, columns;
    int32_t chunk;          /* the outputs in a run */
    int32_t column_step;    /* the distance in the input between two columns of the band */
    int32_t column_advance; /* the columns that each further output adds */
    const void *padding;    /* a pixel of zero points */
};

/* Fills one kernel row of `count` columns, from position `at` of a line on. A line of length 0 is all padding. */
MCUCC_KERNEL void $kernel__line(const struct $kernel *p, const $T *line, int32_t length, int32_t ring, int32_t at,
                                int32_t count, $Value *band) {
    const $T *const padding = p->padding;
    const int32_t step = p->column_step;
    do {
        const bool is_inside = (uint32_t)at < (uint32_t)length;
        $copy(is_inside ? line + ($vertical ? mcucc_ring_slot(at, ring) : at) * $channels * $groups : padding, band);
        band += $column;
        at += step;
    } while (--count);
}

MCUCC_KERNEL void $kernel(const struct $kernel *p, const $T *input, int32_t ring, $Value *band, void *output,
                          int32_t first, int32_t count) {
    const struct mcucc_axis *const along = $vertical ? &p->rows : &p->columns;
    const int32_t end = $vertical ? first + count : along->output;
    for (int32_t y = first; y < first + ($vertical ? 1 : count); y++) {
        for (int32_t x = $vertical ? first : 0; x < end; x += p->chunk) {
            const int32_t chunk = mcucc_min(end - x, p->chunk);
            const int32_t columns = (chunk - 1) * p->column_advance + along->kernel;
            const int32_t at = mcucc_tap(along, x, 0);
            for (int32_t group = 0; group < $groups; group++) {
                for (int32_t i = 1; $column > $height * $channels && i <= columns; i++) band[i * $column - 1] = 0;
                for (int32_t ky = 0; ky < $height; ky++) {
                    const int32_t row = $vertical ? 0 : mcucc_tap(&p->rows, y, ky);
                    const int32_t length = mcucc_inside(&p->rows, row) ? along->input : 0;
                    const int32_t start = length ? mcucc_ring_slot(row, ring) * length * $groups : 0;
                    $kernel__line(p, input + (start + group) * $channels, length, ring, at, columns,
                                  band + ky * $channels);
                }
                $multiply__band(&p->groups[group], band, columns * $column,
                                (mcucc_s8 *)output + group * p->groups->matrix.group_bytes, chunk);
            }
            output = (mcucc_s8 *)output + chunk * p->groups->matrix.output.pixel_bytes;
        }
    }
}
