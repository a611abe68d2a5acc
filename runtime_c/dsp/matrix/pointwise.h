/* 1x1 convolution, in chunks of pixels whose first half is paired with the second. */
#include "dsp/activation.h"
#include "dsp/matrix/widen_pixels.h"

struct $kernel {
    $product__filters matrix;
    int32_t input_channels, output_channels, chunk;
    struct mcucc_dsp_activation activation;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const int8_t *input, mcucc_u32 *windows, int8_t *output,
                          int32_t pixels) {
    $product__start(&p->matrix, windows);
    do {
        const int32_t chunk = mcucc_min(pixels, p->chunk);
        const int32_t half = chunk >> 1;
        const int32_t pairs = chunk - half;
        mcucc_dsp_widen_pixels(input, pairs, p->input_channels, windows);
        mcucc_dsp_widen_pixels(input + half * p->input_channels, pairs, p->input_channels, windows + 1);
        $product(&p->matrix, windows, output, output + half * p->output_channels, pairs);
        mcucc_dsp_activate(&p->activation, output, chunk * p->output_channels);
        input += chunk * p->input_channels;
        output += chunk * p->output_channels;
        pixels -= chunk;
    } while (pixels);
}
