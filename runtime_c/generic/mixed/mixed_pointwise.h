/* A mixed 1x1 convolution or fully connected layer, whose pixels are copied to scratch in chunks. */
#include "generic/mixed/mixed_matrix.h"

struct $kernel {
    struct $multiply multiply;
    int32_t chunk;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const $T *input, $Value *band, void *output, int32_t pixels) {
    do {
        const int32_t chunk = mcucc_min(pixels, p->chunk);
        for ($Value *column = band; column != band + chunk * $column; column += $column) {
            if ($column > $channels) column[$column - 1] = 0;
            $copy(input, column);
            input += $channels;
        }
        $multiply__windows(&p->multiply.matrix, band, output, chunk);
        output = (mcucc_s8 *)output + chunk * p->multiply.matrix.output.pixel_bytes;
        pixels -= chunk;
    } while (pixels);
}
