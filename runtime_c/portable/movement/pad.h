/* Pads rows, columns and channels with one value. */
#include "portable/core/copy_run.h"
#include "portable/core/window.h"

struct $kernel {
    int32_t top, height, output_row;
    int32_t left, width, right;
    int32_t before, depth, after;
};

MCUCC_INLINE $T *mcucc_fill_$variant($T *next, int32_t count, $T value) {
    while (count-- > 0) *next++ = value;
    return next;
}

MCUCC_KERNEL void $kernel(const struct $kernel *restrict p, const $T *input, int32_t ring, const $T *filler, $T *output,
                          int32_t first, int32_t count) {
    const $T value = *filler;
    for (int32_t row = first - p->top; row < first - p->top + count; row++) {
        if ((row < 0) || (row >= p->height)) {
            output = mcucc_fill_$variant(output, p->output_row, value);
            continue;
        }
        const $T *next = input + mcucc_ring_slot(row, ring) * p->width * p->depth;
        output = mcucc_fill_$variant(output, p->left, value);
        for (int32_t x = p->width; x > 0; x--) {
            output = mcucc_fill_$variant(output, p->before, value);
            mcucc_copy_run(next, output, p->depth * (int32_t)sizeof *next, sizeof *next);
            next += p->depth;
            output += p->depth;
            output = mcucc_fill_$variant(output, p->after, value);
        }
        output = mcucc_fill_$variant(output, p->right, value);
    }
}
