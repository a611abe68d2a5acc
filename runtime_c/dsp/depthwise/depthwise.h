/* Depthwise convolution of any geometry, pixel by pixel. */
#include "arm/offsets.h"
#include "dsp/activation.h"
#include "portable/core/window.h"

struct $kernel {
    int32_t zero_point;
    const void *filters;
    int32_t channels, taps;
    struct mcucc_axis rows, columns;
    const int8_t *padding; /* a pixel of zero points */
    struct mcucc_dsp_activation activation;
};

/* tap_sums.S reads these fields by their offsets. */
MCUCC_ASSERT_OFFSET($kernel, zero_point, 0);
MCUCC_ASSERT_OFFSET($kernel, filters, 4);
MCUCC_ASSERT_OFFSET($kernel, channels, 8);
MCUCC_ASSERT_OFFSET($kernel, taps, 12);

MCUCC_KERNEL void $kernel(const struct $kernel *p, const int8_t *input, int32_t ring, mcucc_u32 *taps, int8_t *output,
                          int32_t first, int32_t count) {
    const int32_t channels = p->channels;
    const int32_t width = p->columns.input;
    for (int32_t y = first; y < first + count; y++) {
        for (int32_t x = 0; x < p->columns.output; x++) {
            mcucc_u32 *tap = taps;
            for (int32_t kx = 0; kx < p->columns.kernel; kx++) {
                const int32_t column = mcucc_tap(&p->columns, x, kx);
                const int32_t dilation = p->rows.dilation;
                const uint32_t height = mcucc_inside(&p->columns, column) ? (uint32_t)p->rows.input : 0;
                for (int32_t left = p->rows.kernel, row = mcucc_tap(&p->rows, y, 0); left; left--) {
                    const int8_t *pixel = p->padding;
                    if ((uint32_t)row < height) {
                        pixel = input + (mcucc_ring_slot(row, ring) * width + column) * channels;
                    }
                    *tap++ = (uintptr_t)pixel;
                    row += dilation;
                }
            }
            $sums(p, taps, output);
            mcucc_dsp_activate(&p->activation, output, channels);
            output += channels;
        }
    }
}
