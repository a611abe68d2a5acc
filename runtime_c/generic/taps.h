/* Slides a window over each channel alone, for blocks of $pixels pixels. A table gives the address of every tap. */
#include "portable/core/lines.h"

struct $kernel {
    struct mcucc_axis rows, columns;
    int32_t channels;
    int32_t inner_first, inner_end; /* the pixels whose windows have no padded column */
    const mcucc_s8 *padding;        /* what a padded tap reads */
    struct $body body;
};

/* The taps go by columns. The pixels take turns, from the last to the first. */
MCUCC_KERNEL void $kernel__enter(const struct $kernel *p, const mcucc_line *lines, int32_t x, mcucc_line *tap) {
    const mcucc_line *end = lines + p->rows.kernel;
    int32_t column = mcucc_tap(&p->columns, x, 0);
    for (int32_t left = p->columns.kernel; left > 0; left--) {
        const mcucc_line *line = lines;
        const int32_t offset = column * p->channels;
        if (mcucc_inside(&p->columns, column)) {
            do {
                *tap = *line ? *line + offset : p->padding;
                tap += $pixels;
            } while (++line != end);
        } else {
            do {
                *tap = p->padding;
                tap += $pixels;
            } while (++line != end);
        }
        column += p->columns.dilation;
    }
}

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_s8 *input, int32_t ring, mcucc_line *lines,
                          mcucc_s8 *output, int32_t first, int32_t count) {
    mcucc_line *taps = lines + p->rows.kernel;
    const int32_t block_bytes = $pixels * p->channels;
    int32_t held = 0;
    for (int32_t y = first; y < first + count; y++) {
        const bool inside = mcucc_find_lines(&p->rows, y, input, ring, p->columns.input * p->channels, lines);
        for (int32_t x = 0; x < p->columns.output;) {
            $kernel__enter(p, lines, x++, taps + $pixels - ++held);
            if (held < $pixels) continue;
            held = 0;
            /* A table without padding serves the blocks to its right too, as far as they have none. */
            const int32_t end = inside && x - $pixels >= p->inner_first ? p->inner_end : 0;
            for (int32_t offset = 0;; offset += block_bytes * p->columns.stride) {
                $body(&p->body, taps, output, $pixels, offset);
                output += block_bytes;
                if (x + $pixels > end) break;
                x += $pixels;
            }
        }
    }
    if (held == 0) return;
    for (int32_t unused = 0; unused < $pixels - held; unused++) $kernel__enter(p, lines, 0, taps + unused);
    $body(&p->body, taps, output, held, 0);
}
