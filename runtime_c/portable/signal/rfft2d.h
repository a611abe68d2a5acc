/* The spectra of real images: first along the rows, then along the columns. */
#include "portable/core/common.h"

struct $kernel {
    struct $rfft rows;
    struct $fft columns;
    int32_t input_height, bins;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const $T *input, $T *output, $T *spare, int32_t images) {
    const int32_t height = p->columns.points;
    const int32_t rows = mcucc_min(height, p->input_height);
    const int32_t width = 2 * p->bins;
    for (; images > 0; images--) {
        $rfft(&p->rows, input, output, spare, rows);
        for (int32_t x = 0; x < width && height > 1; x += 2) {
            for (int32_t y = 0; y < height; y++) {
                const $fft__t zero = {0, 0};
                $fft__store(spare + 2 * p->columns.places[y], y < rows ? $fft__load(output + y * width + x) : zero);
            }
            $fft(&p->columns, spare, spare + 2 * height);
            for (int32_t y = 0; y < height; y++) $fft__store(output + y * width + x, $fft__load(spare + 2 * y));
        }
        input += p->input_height * p->rows.samples;
        output += height * width;
    }
}
