/* Slides a window over each channel alone. A row is cut into runs of pixels whose taps are padded alike. */
#include "portable/core/lines.h"

struct $kernel {
    struct mcucc_axis rows, columns;
    int32_t channels;
    int32_t inner_first, inner_end; /* the pixels whose windows have no padded column */
    const mcucc_s8 *padding;        /* what a padded tap reads */
    int32_t longest;                /* the pixels of a run for which `padding` lasts */
    struct $body body;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_s8 *input, int32_t ring, mcucc_line *lines,
                          mcucc_s8 *output, int32_t first, int32_t count) {
    const int32_t channels = p->channels;
    mcucc_line *taps = lines + p->rows.kernel;
    for (int32_t y = first; y < first + count; y++) {
        const bool inside = mcucc_find_lines(&p->rows, y, input, ring, p->columns.input * channels, lines);
        for (int32_t x = 0; x < p->columns.output;) {
            int32_t pixels = x < p->inner_first || x >= p->inner_end ? 1 : p->inner_end - x;
            if (!inside) pixels = mcucc_min(pixels, p->longest);
            const mcucc_s8 *padding = p->padding;
            mcucc_line *tap = taps;
            int32_t column = mcucc_tap(&p->columns, x, 0);
            for (int32_t left = p->columns.kernel; left > 0; left--) {
                const mcucc_line *line = lines;
                const int32_t offset = column * channels;
                if (!mcucc_inside(&p->columns, column)) {
                    do {
                        *tap++ = padding;
                    } while (++line != taps);
                } else if (inside) {
                    do {
                        *tap++ = *line + offset;
                    } while (++line != taps);
                } else {
                    do {
                        *tap++ = *line ? *line + offset : padding;
                    } while (++line != taps);
                }
                column += p->columns.dilation;
            }
            $body(&p->body, taps, output, pixels);
            x += pixels;
            output += pixels * channels;
        }
    }
}
