/* A hybrid 1x1 convolution or fully connected layer, whose pixels are converted into scratch in chunks. */
#include "generic/mixed/to_fixed.h"

struct $kernel {
    struct $multiply multiply;
    int32_t chunk;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_f32 *input, mcucc_u16 *band, void *output,
                          int32_t pixels) {
    do {
        const int32_t chunk = mcucc_min(pixels, p->chunk);
        const float largest = mcucc_largest_magnitude(input, chunk * $channels);
        const float factor = p->multiply.limit / largest;
        for (mcucc_u16 *column = band; column != band + chunk * $column; column += $column) {
            if ($column > $channels) column[$column - 1] = 0;
            mcucc_to_fixed(input, $channels, factor, column);
            input += $channels;
        }
        $multiply__windows(&p->multiply, band, largest, output, chunk);
        output = (mcucc_s8 *)output + chunk * p->multiply.matrix.output.pixel_bytes;
        pixels -= chunk;
    } while (pixels);
}
