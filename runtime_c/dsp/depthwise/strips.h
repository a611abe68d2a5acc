/* The rows of a depthwise convolution whose shape has a routine of its own. */
#include "arm/offsets.h"
#include "dsp/activation.h"
#include "portable/core/window.h"

struct mcucc_dsp_strips {
    int32_t zero_point;
    uint32_t padding; /* the input's zero point in both halves */
    int32_t filter_bytes;
    const uint8_t *filters; /* for each of the outputs of an input channel, `filter_bytes` */
    struct mcucc_axis rows;
    int32_t multiplier, input_line, output_line;
    int16_t padding_words, padding_offset; /* the row of padding has only the columns that one strip reads */
    struct mcucc_dsp_activation activation;
};

/* strip_row.S reads these fields by their offsets. */
MCUCC_ASSERT_OFFSET(mcucc_dsp_strips, zero_point, 0);
MCUCC_ASSERT_OFFSET(mcucc_dsp_strips, padding, 4);
MCUCC_ASSERT_OFFSET(mcucc_dsp_strips, filter_bytes, 8);

/* `rows` has the address of each kernel row's input, 0 if that is padding, and then the row of padding. */
typedef void mcucc_dsp_strip_row(const struct mcucc_dsp_strips *p, const mcucc_u32 *rows, const uint8_t *filters,
                                 int8_t *output);

MCUCC_KERNEL void mcucc_dsp_strips(const struct mcucc_dsp_strips *p, const int8_t *input, int32_t ring, mcucc_u32 *rows,
                                   int8_t *output, int32_t first, int32_t count, mcucc_dsp_strip_row *routine) {
    const int32_t height = p->rows.kernel;
    const int32_t top = mcucc_tap(&p->rows, first, 0);
    mcucc_u32 *const padding = rows + height + 1;
    rows[height] = (uintptr_t)padding - (uint32_t)p->padding_offset;
    if (top < 0 || mcucc_tap(&p->rows, first + count - 1, height - 1) >= p->rows.input) {
        const uint32_t bytes = (uint8_t)p->padding * 0x01010101u;
        for (mcucc_u32 *word = padding + p->padding_words; word != padding; word -= 4) {
            word[-1] = bytes;
            word[-2] = bytes;
            word[-3] = bytes;
            word[-4] = bytes;
        }
    }
    for (int32_t y = first; y < first + count; y++) {
        for (int32_t ky = 0, row = mcucc_tap(&p->rows, y, 0); ky < height; ky++) {
            rows[ky] =
                mcucc_inside(&p->rows, row) ? (uintptr_t)(input + mcucc_ring_slot(row, ring) * p->input_line) : 0;
            row += p->rows.dilation;
        }
        for (int32_t i = 0; i < p->multiplier; i++) routine(p, rows, p->filters + i * p->filter_bytes, output + i);
        mcucc_dsp_activate(&p->activation, output, p->output_line);
        output += p->output_line;
    }
}
