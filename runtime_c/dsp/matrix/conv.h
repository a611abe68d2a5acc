/* Convolution, in chunks of columns. Each row is paired with the next, and a last odd one with itself. */
#include "dsp/activation.h"

struct $kernel {
    $product__filters matrix;
    struct mcucc_dsp_geometry geometry;
    int32_t output_channels, chunk;
    int32_t column_advance; /* the gathered columns that each further output adds */
    struct mcucc_dsp_activation activation;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const int8_t *input, int32_t ring, mcucc_u32 *windows,
                          int8_t *output, int32_t first, int32_t count) {
    const int32_t width = p->geometry.columns.output;
    $product__start(&p->matrix, windows);
    for (int32_t y = first, end = first + count; y < end; y += 2) {
        const int32_t below = y + 1 < end;
        for (int32_t x = 0, chunk; x < width; x += chunk) {
            chunk = mcucc_min(width - x, below ? p->chunk : 2 * p->chunk);
            const int32_t beside = below ? 0 : chunk >> 1;
            const int32_t pairs = chunk - beside;
            const int32_t columns = (pairs - 1) * p->column_advance + p->geometry.columns.kernel;
            $gather(&p->geometry, input, ring, y, x, columns, windows);
            $gather(&p->geometry, input, ring, y + below, x + beside, columns, windows + 1);
            int8_t *const left = output + ((y - first) * width + x) * p->output_channels;
            $product(&p->matrix, windows, left, left + (below ? width : beside) * p->output_channels, pairs);
        }
    }
    mcucc_dsp_activate(&p->activation, output, count * width * p->output_channels);
}
