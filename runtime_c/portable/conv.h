/* Convolution of any geometry and grouping, which makes it the depthwise and the fully connected layer too. */
#include "portable/window.h"

struct $kernel {
    struct mcucc_axis rows, columns;
    int32_t input_channels, output_channels;
    int32_t group_inputs, group_outputs;
    int32_t filter_step, tap_step; /* between the weights of two output channels, and of two taps */
    struct $arithmetic arithmetic;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const $T *input, int32_t ring, const void *weights, const void *bias,
                          $T *output, int32_t first, int32_t count) {
    for (int32_t y = first; y < first + count; y++) {
        for (int32_t x = 0; x < p->columns.output; x++) {
            const $T *group = input;
            for (int32_t channel = 0, group_end = p->group_outputs; channel < p->output_channels; channel++) {
                if (channel == group_end) group += p->group_inputs, group_end += p->group_outputs;
                $Sum sum = 0;
                for (int32_t ky = 0; ky < p->rows.kernel; ky++) {
                    const int32_t row = $tap(&p->rows, y, ky);
                    if (!mcucc_inside(&p->rows, row)) continue;
                    const $T *line = group + mcucc_ring_slot(row, ring) * p->columns.input * p->input_channels;
                    int32_t tap = channel * p->filter_step + ky * p->columns.kernel * p->tap_step;
                    for (int32_t kx = 0; kx < p->columns.kernel; kx++, tap += p->tap_step) {
                        const int32_t column = $tap(&p->columns, x, kx);
                        if (!mcucc_inside(&p->columns, column)) continue;
                        const $T *pixel = line + column * p->input_channels;
                        for (int32_t i = 0; i < p->group_inputs; i++)
                            sum += ($Sum)(mcucc_centre_$math(&p->arithmetic, pixel[i]) *
                                          mcucc_weight_$math(&p->arithmetic, weights, tap + i));
                    }
                }
                *output++ = mcucc_finish_$math(&p->arithmetic, sum, bias, channel);
            }
        }
    }
}
