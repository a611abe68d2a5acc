/* Copies each output pixel from the row and column that two tables name. */
#include "portable/core/copy.h"
#include "portable/core/window.h"

struct $kernel {
    int32_t band; /* `first` and `count` are in units of this many output rows */
    int32_t input_width, width;
    int32_t pixel; /* in bytes */
    const uint16_t *rows, *columns;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_u8 *input, int32_t ring, mcucc_u8 *output, int32_t first,
                          int32_t count) {
    const int32_t pixel = $pixel;
    const int32_t row_bytes = p->width * pixel;
    const uint16_t *const columns_end = p->columns + p->width;
    for (int32_t y = first * p->band; y < (first + count) * p->band; y++) {
        if ((y > first * p->band) && (p->rows[y] == p->rows[y - 1])) {
            mcucc_copy(output - row_bytes, output, row_bytes);
            output += row_bytes;
            continue;
        }
        const mcucc_u8 *line = input + mcucc_ring_slot(p->rows[y], ring) * p->input_width * pixel;
        for (const uint16_t *column = p->columns; column != columns_end; column++) {
            mcucc_copy_run(line + *column * pixel, output, pixel, $unit);
            output += pixel;
        }
    }
}
