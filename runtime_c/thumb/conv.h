/* Convolution: each pixel's window is copied to a patch and widened, until a block of $pixels is full. */
#include "portable/core/lines.h"

struct $kernel {
    struct mcucc_axis rows;
    int32_t first_offset, step, end_offset;
    int32_t piece_step, piece_bytes; /* a dilated window is gathered in a piece for each column */
    struct $gather gather;
    struct $multiply multiply;
};

MCUCC_INLINE void $kernel__filters(const struct $kernel *p, const struct $multiply *multiply, const mcucc_s8 *input,
                                   int32_t ring, mcucc_s32 *block, mcucc_s8 *output, int32_t first, int32_t count) {
    const int32_t depth = 4 * p->multiply.words;
    void *spare = block + 2 * $pixels * p->multiply.words;
    mcucc_line *lines = spare;
    mcucc_s8 *patch = (mcucc_s8 *)(lines + p->rows.kernel);
    int32_t held = 0;
    for (int32_t y = first; y < first + count; y++) {
        (void)mcucc_find_lines(&p->rows, y, input, ring, p->gather.line_bytes, lines);
        for (int32_t offset = p->first_offset; offset != p->end_offset; offset += p->step) {
            for (int32_t piece = 0; piece < $pieces; piece++) {
                $gather(&p->gather, lines, patch + piece * p->piece_bytes, offset + piece * p->piece_step);
            }
            $widen(block + 2 * ($pixels - 1 - held), patch, depth, 1);
            if (++held < $pixels) continue;
            $multiply(multiply, block, output, held);
            output += $pixels * p->multiply.stride;
            held = 0;
        }
    }
    if (held) $multiply(multiply, block, output, held);
}

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_s8 *input, int32_t ring, mcucc_s32 *block,
                          mcucc_s8 *output, int32_t first, int32_t count) {
#if $sliced /* so that each slice stays in the flash's cache while all pixels use it */
    for (int32_t channel = 0; channel < p->multiply.stride; channel += p->multiply.channels.count) {
        struct $multiply slice;
        $multiply__slice(&p->multiply, channel, &slice);
        $kernel__filters(p, &slice, input, ring, block, output + channel, first, count);
    }
#else
    $kernel__filters(p, &p->multiply, input, ring, block, output, first, count);
#endif
}
