/* Convolution: the windows of a batch of pixels are copied to scratch, and multiplied as a pointwise layer. */
#include "portable/core/lines.h"

struct $kernel {
    struct mcucc_axis rows;
    int32_t width, first_offset, depth, batch;
    struct $gather gather;
    struct $matmul matmul;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_s8 *input, int32_t ring, mcucc_line *lines,
                          mcucc_s8 *output, int32_t first, int32_t count) {
    mcucc_s8 *patches = (mcucc_s8 *)(lines + p->rows.kernel);
    int32_t held = 0;
    for (int32_t y = first; y < first + count; y++) {
        (void)mcucc_find_lines(&p->rows, y, input, ring, p->gather.line_bytes, lines);
        for (int32_t x = 0; x < p->width;) {
            const int32_t pixels = mcucc_min(p->width - x, p->batch - held);
            $gather(&p->gather, lines, patches + held * p->depth, p->first_offset + x * p->gather.step, pixels);
            x += pixels;
            held += pixels;
            if (held < p->batch) break;
            $matmul(&p->matmul, patches, output, held);
            output += held * p->matmul.filters;
            held = 0;
        }
    }
    if (held) $matmul(&p->matmul, patches, output, held);
}
