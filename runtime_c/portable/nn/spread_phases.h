/* The second half of a transposed convolution. Each input pixel holds a run of $run elements for each of `phases`
 * output rows. The runs of a row are put side by side, and the edges of the image are cut off. */
#include "portable/core/unroll.h"
#include "portable/core/window.h"

struct $kernel {
    int32_t phases;
    int32_t top, left;        /* the rows and the elements that are cut off before the first */
    int32_t input_line, line; /* the elements in a row */
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const void *input, int32_t ring, void *rows, int32_t first,
                          int32_t count) {
    const struct $kernel shape = *p;
    const int32_t head = mcucc_min($run - shape.left, shape.line);
    int32_t row = (first + shape.top) / shape.phases;
    int32_t phase = first + shape.top - row * shape.phases;
    $T *output = rows;
    for (; count > 0; count--) {
        const $T *const source = (const $T *)input + mcucc_ring_slot(row, ring) * shape.input_line + phase * $run;
        for (int32_t i = 0; i < head; i++) *output++ = source[shape.left + i];
        int32_t left = shape.line - head;
        int32_t at = shape.phases * $run;
        for (; left >= $run; left -= $run, at += shape.phases * $run) {
            MCUCC_UNROLL
            for (int32_t i = 0; i < $run; i++) *output++ = source[at + i];
        }
        for (int32_t i = 0; i < left; i++) *output++ = source[at + i];
        if (++phase == shape.phases) {
            phase = 0;
            row++;
        }
    }
}
