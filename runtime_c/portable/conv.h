/* Convolution of any geometry. */
#include "portable/fixed_point.h"
#include "portable/window.h"

struct $kernel {
    struct mcucc_axis rows, columns;
    int32_t input_channels, output_channels, input_zero_point, output_zero_point, low, high;
    const int8_t *weights;
    const int32_t *bias, *multipliers;
    const int8_t *shifts;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const $T *input, int32_t ring, $T *output, int32_t first,
                          int32_t count) {
    for (int32_t y = first; y < first + count; y++) {
        for (int32_t x = 0; x < p->columns.output; x++) {
            const int8_t *weights = p->weights;
            for (int32_t channel = 0; channel < p->output_channels; channel++) {
                int32_t sum = p->bias[channel];
                for (int32_t ky = 0; ky < p->rows.kernel; ky++) {
                    const int32_t row = y * p->rows.stride - p->rows.padding + ky * p->rows.dilation;
                    for (int32_t kx = 0; kx < p->columns.kernel; kx++, weights += p->input_channels) {
                        const int32_t column = x * p->columns.stride - p->columns.padding + kx * p->columns.dilation;
                        if (row < 0 || row >= p->rows.input || column < 0 || column >= p->columns.input) continue;
                        const $T *pixel =
                            input + (mcucc_ring_slot(row, ring) * p->columns.input + column) * p->input_channels;
                        for (int32_t i = 0; i < p->input_channels; i++)
                            sum += (pixel[i] - p->input_zero_point) * weights[i];
                    }
                }
                sum = mcucc_requantize(sum, p->multipliers[channel], p->shifts[channel]) + p->output_zero_point;
                *output++ = ($T)mcucc_clamp(sum, p->low, p->high);
            }
        }
    }
}
