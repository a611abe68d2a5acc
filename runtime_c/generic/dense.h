/* A fully connected layer on one int8 vector, $filters filters at a time. Their weights are interleaved. If the filters
 * are no multiple of $filters, the last two groups overlap. The depth is a multiple of $unit. */
#include "generic/registers.h"

struct $kernel {
    const int8_t *weights;
    const int32_t *biases;
    int32_t depth;
    int32_t scale_step; /* 0 if all filters have one scale, and otherwise 1 */
    struct mcucc_output_channels channels;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_s8 *input, mcucc_s8 *output) {
    const int8_t *weights = p->weights;
    const struct mcucc_channel *scales = p->channels.each;
    const mcucc_s8 *end = input + p->depth;
    const int32_t low = p->channels.low;
    const int32_t high = p->channels.high;
    for (int32_t channel = p->channels.count - $filters;; channel = mcucc_max(channel - $filters, 0)) {
        uint32_t sums[$filters];
        MCUCC_UNROLL_BLOCK
        for (int32_t filter = 0; filter < $filters; filter++) {
            sums[filter] = (uint32_t)p->biases[channel + filter];
        }
        const mcucc_s8 *values = input;
        do {
            MCUCC_UNROLL_BLOCK
            for (int32_t i = 0; i < $unit; i++) {
                MCUCC_UNROLL_BLOCK
                for (int32_t filter = 0; filter < $filters; filter++) {
                    sums[filter] += (uint32_t)(values[i] * weights[i * $filters + filter]);
                    MCUCC_SETTLE(sums[filter]);
                }
            }
            weights += $unit * $filters;
            values += $unit;
        } while (values != end);
        MCUCC_UNROLL_BLOCK
        for (int32_t filter = 0; filter < $filters; filter++) {
            $scale(&output[channel + filter], &scales[(channel + filter) * p->scale_step], sums[filter], low, high);
        }
        if (channel == 0) return;
    }
}
