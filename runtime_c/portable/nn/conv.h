/* Convolution with any window, stride, dilation and grouping. Depthwise and fully connected layers are special cases of
 * it. A call computes `count` bands of output rows, from band `first` on. */
#include "portable/core/unroll.h"
#include "portable/core/window.h"

struct $kernel {
    struct mcucc_axis rows, columns;
    int32_t input_channels, output_channels;
    int32_t depth; /* the inputs that a filter reads at one tap */
    int32_t group_inputs, group_outputs;
    int32_t filter_step, tap_step; /* between the weights of two output channels, and of two taps */
    uint16_t band;                 /* the number of output rows in a band */
    bool adjacent;                 /* the taps of a row follow one another, in the input and in the weights */
    struct $arithmetic arithmetic;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const $T *input, int32_t ring, const void *weights, const void *bias,
                          $T *output, int32_t first, int32_t count) {
    const int32_t line = p->columns.input * p->input_channels;
    const int32_t ring_size = ring * line;
    for (int32_t y = first * p->band; y < (first + count) * p->band; y++) {
        const struct mcucc_taps rows = $taps(&p->rows, y);
        const int32_t top = mcucc_ring_slot(rows.position, ring) * line;
        const int32_t row_step = rows.position_step * line;
        const int32_t row_taps = rows.k_step * p->columns.kernel * p->tap_step;
        for (int32_t x = 0; x < p->columns.output; x++) {
            const struct mcucc_taps columns = $taps(&p->columns, x);
            const bool merged = p->adjacent && columns.count;
            const int32_t runs = merged ? 1 : columns.count;
            const int32_t length = merged ? p->depth * columns.count : p->depth;
            const int32_t run_step = columns.position_step * p->input_channels;
            const int32_t run_taps = columns.k_step * p->tap_step;
            const int32_t corner = (rows.k * p->columns.kernel + columns.k) * p->tap_step;
            const $T *group = input + columns.position * p->input_channels;
            for (int32_t channel = 0, group_end = p->group_outputs; channel < p->output_channels; channel += $lanes) {
                if (channel == group_end) {
                    group += p->group_inputs;
                    group_end += p->group_outputs;
                }
                $Sum sums[$lanes];
                MCUCC_UNROLL
                for (int32_t lane = 0; lane < $lanes; lane++) sums[lane] = 0;

                int32_t row = top;
                int32_t row_at = corner + channel * p->filter_step;
                for (int32_t rows_left = rows.count; rows_left > 0; rows_left--) {
                    for (int32_t left = runs, i = row, at = row_at; left > 0; left--) {
                        $dot(&p->arithmetic, sums, group + i, weights, at, length);
                        i += run_step;
                        at += run_taps;
                    }
                    row += row_step;
                    if (row >= ring_size) row -= ring_size;
                    row_at += row_taps;
                }
                const int32_t filled = mcucc_min(p->output_channels - channel, $lanes);
                $finish(&p->arithmetic, sums, bias, channel, filled, output);
                output += filled;
            }
        }
    }
}
