/* Widens the input under a run of outputs column by column, so that their windows are contiguous and overlap.

   A column holds the even number of channels of each of its rows, and then any odd channel of each. */
#include "dsp/matrix/geometry.h"
#include "dsp/widen.h"

MCUCC_KERNEL void $kernel(const struct mcucc_dsp_geometry *p, const int8_t *input, int32_t ring, int32_t y, int32_t x,
                          int32_t columns, mcucc_u32 *side) {
    enum { CHANNELS = $channels, HEIGHT = $height, PITCH = 2 * ((CHANNELS * HEIGHT + 1) / 2) };
    const int32_t step = p->column_step;
    int32_t left = mcucc_tap(&p->columns, x, 0);
    for (; columns > 0; columns--) { /* until only columns inside the input are left */
        mcucc_u32 *outside = side;
        if (left < 0) {
            left += step;
            side += PITCH;
        } else if (left + (columns - 1) * step >= p->columns.input) {
            outside += (columns - 1) * PITCH;
        } else {
            break;
        }
        const uint32_t padding = (uint16_t)p->padding[0] * 0x10001u;
        for (int32_t i = 0; i < PITCH; i += 2) outside[i] = padding;
    }
    if (!columns) return;

    const int32_t line = p->columns.input * CHANNELS;
    input += left * CHANNELS;
    for (int32_t ky = 0, row = mcucc_tap(&p->rows, y, 0); ky < HEIGHT; ky++) {
        const int8_t *source = p->padding;
        int32_t source_step = 0;
        if (mcucc_inside(&p->rows, row)) {
            source = input + mcucc_ring_slot(row, ring) * line;
            source_step = step * CHANNELS;
        }
        mcucc_u32 *pairs = side + ky * (CHANNELS & ~1);
        mcucc_s16 *odd = (mcucc_s16 *)(side + HEIGHT * (CHANNELS & ~1) + (ky & ~1)) + (ky & 1);
        int32_t n = columns;
        for (; CHANNELS < 4 && n > 1; n -= 2) { /* two at a time, since the loop would be much of the cost */
            const int8_t *const next = source + source_step;
            const int16_t a = source[0];
            const int16_t b = source[CHANNELS / 2];
            const int16_t c = source[CHANNELS - 1];
            const int16_t d = next[0];
            const int16_t e = next[CHANNELS / 2];
            const int16_t f = next[CHANNELS - 1];
            mcucc_s16 *const halves = (mcucc_s16 *)pairs;
            if (CHANNELS & 2) {
                halves[0] = a;
                halves[1] = b;
                halves[2 * PITCH] = d;
                halves[2 * PITCH + 1] = e;
            }
            if (CHANNELS & 1) {
                odd[0] = c;
                odd[2 * PITCH] = f;
            }
            source = next + source_step;
            pairs += 2 * PITCH;
            odd += 4 * PITCH;
        }
        for (; n; n--) {
            const int16_t last = source[CHANNELS - 1];
            (void)mcucc_dsp_widen_any(source, CHANNELS & ~1, pairs, 2);
            if (CHANNELS & 1) *odd = last;
            source += source_step;
            pairs += PITCH;
            odd += 2 * PITCH;
        }
        row += p->rows.dilation;
    }
}
