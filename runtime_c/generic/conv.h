/* Convolution: the windows of two pixels at a time are widened into a block, until that holds $pairs pairs. */
#include "portable/core/lines.h"

struct $kernel {
    struct mcucc_axis rows, columns;
    int32_t channels;
    int32_t inner_first, inner_count; /* the pixels whose windows have no padded column, and no gaps between columns */
    const mcucc_s8 *padding;          /* what a padded tap or row of a window reads */
    struct mcucc_filter_runs filters;
};

/* Widens the windows of two pixels, each given by its rows' addresses and its column in the output. */
MCUCC_KERNEL void $kernel__gather(const struct $kernel *p, mcucc_s32 *words, const mcucc_line *lines_a, int32_t x_a,
                                  const mcucc_line *lines_b, int32_t x_b) {
    const mcucc_s8 *padding = p->padding;
    const int32_t height = p->rows.kernel;
    const int32_t channels = p->channels;
    const int32_t length = p->columns.kernel * channels;
    const uint32_t inner = (uint32_t)p->inner_count;
    int32_t at_a = mcucc_tap(&p->columns, x_a, 0) * channels;
    int32_t at_b = mcucc_tap(&p->columns, x_b, 0) * channels;
    if ((uint32_t)(x_a - p->inner_first) < inner && (uint32_t)(x_b - p->inner_first) < inner) {
        for (int32_t row = 0; row < height; row++) {
            $widen_row(words + row * length * $pairs, lines_a[row] ? lines_a[row] + at_a : padding,
                       lines_b[row] ? lines_b[row] + at_b : padding, length);
        }
        return;
    }
    const uint32_t line_bytes = (uint32_t)(p->columns.input * channels);
    for (int32_t done = 0; done < length; done += channels) {
        for (int32_t row = 0; row < height; row++) {
            $widen_tap(words + (row * length + done) * $pairs,
                       (lines_a[row] && (uint32_t)at_a < line_bytes) ? lines_a[row] + at_a : padding,
                       (lines_b[row] && (uint32_t)at_b < line_bytes) ? lines_b[row] + at_b : padding, channels);
        }
        at_a += p->columns.dilation * channels;
        at_b += p->columns.dilation * channels;
    }
}

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_s8 *input, int32_t ring, mcucc_line *lists,
                          mcucc_s8 *output, int32_t first, int32_t count) {
    const int32_t width = p->columns.output;
    void *after_lists = lists + 2 * p->rows.kernel;
    mcucc_s32 *block = after_lists;
    const mcucc_line *earlier = lists;
    int32_t held = 0;
    for (int32_t y = first; y < first + count; y++) {
        /* A pair may begin in the row before, so two lists take turns. */
        mcucc_line *lines = lists + (y & 1) * p->rows.kernel;
        (void)mcucc_find_lines(&p->rows, y, input, ring, p->columns.input * p->channels, lines);
        int32_t x = 1 - held % 2;
        for (; x < width; x += 2) {
            $kernel__gather(p, block + held / 2, x ? lines : earlier, (x ? x : width) - 1, lines, x);
            held = (held | 1) + 1;
            if (held < 2 * $pairs) continue;
            $multiply(&p->filters, block, output, held);
            output += held * p->filters.channels.count;
            held = 0;
        }
        if (x == width) held++;
        earlier = lines;
    }
    if (held % 2) $kernel__gather(p, block + held / 2, earlier, width - 1, earlier, width - 1);
    if (held == 0) return;
    if (held > 2 * $tail_pairs) {
        $multiply(&p->filters, block, output, held);
    } else {
        $tail(&p->filters, block, output, held);
    }
}
