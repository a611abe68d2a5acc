/* Depthwise convolution of a block of $pixels pixels, through the table of taps.h, 4 channels at a time. If the
 * channels are no multiple of 4, the last two groups overlap. */
#include "generic/registers.h"
#include "portable/core/lines.h"

struct $kernel {
    const int8_t *weights;
    int32_t taps;
    struct mcucc_output_channels channels;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_line *table, mcucc_s8 *output, int32_t pixels,
                          int32_t offset) {
    const int8_t *weights = p->weights;
    const struct mcucc_channel *each = p->channels.each;
    const mcucc_line *end = table + $pixels * p->taps;
    for (int32_t channel = p->channels.count - 4;; channel = mcucc_max(channel - 4, 0)) {
        uint32_t sums[4][$pixels];
        MCUCC_UNROLL_BLOCK
        for (int32_t lane = 0; lane < 4; lane++) {
            MCUCC_UNROLL_BLOCK
            for (int32_t pixel = 0; pixel < $pixels; pixel++) {
                sums[lane][pixel] = (uint32_t)each[channel + lane].bias;
            }
        }
        const int32_t at = offset + channel;
        const mcucc_line *taps = table;
        do {
            MCUCC_UNROLL_BLOCK
            for (int32_t pixel = 0; pixel < $pixels; pixel++) {
                const mcucc_s8 *values = taps[$pixels - 1 - pixel] + at;
                MCUCC_UNROLL_BLOCK
                for (int32_t lane = 0; lane < 4; lane++) {
                    sums[lane][pixel] += (uint32_t)(values[lane] * weights[lane]);
                    MCUCC_SETTLE(sums[lane][pixel]);
                }
            }
            weights += 4;
            taps += $pixels;
        } while (taps != end);

        const struct mcucc_output_channels channels = p->channels;
        MCUCC_UNROLL_BLOCK
        for (int32_t lane = 0; lane < 4; lane++) {
            const struct mcucc_channel scale = each[channel + lane];
            mcucc_s8 *result = output + channel + lane;
            MCUCC_UNROLL_BLOCK
            for (int32_t pixel = 0; pixel < $pixels; pixel++) {
                if (pixel > 0) {
                    if (pixel == pixels) break;
                    result += channels.count;
                }
                $scale(result, &scale, sums[lane][pixel], channels.low, channels.high);
            }
        }
        if (channel == 0) return;
    }
}
