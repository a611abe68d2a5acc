/* Every filter of a layer times $pairs pairs of pixels, in a block of $block_pairs that widen.h has laid out.
 *
 * A word holds a value of both pixels, so one multiplication by a weight gives both products. They are summed over a
 * run of $run weights, which the packing keeps small enough for each pixel's sum to stay within its 16 bits. After a
 * run's weights for $filters filters comes the distance in bytes to the values of the next run. */
#include "generic/filters.h"
#include "generic/registers.h"

struct $kernel__sums {
    uint32_t joined[$filters][$pairs]; /* the first pixel's sum plus 2^16 times the second's, modulo 2^32 */
    uint32_t second[$filters][$pairs];
};

MCUCC_INLINE void $kernel__add_run(struct $kernel__sums *sums, const mcucc_s32 *words, const int8_t *weights) {
    int32_t parts[$filters][$pairs];
    MCUCC_UNROLL_BLOCK
    for (int32_t sum = 0; sum < $filters * $pairs; sum++) parts[sum / $pairs][sum % $pairs] = 0;
    MCUCC_UNROLL_BLOCK
    for (int32_t i = 0; i < $run; i++) {
        MCUCC_UNROLL_BLOCK
        for (int32_t pair = 0; pair < $pairs; pair++) {
            MCUCC_UNROLL_BLOCK
            for (int32_t filter = 0; filter < $filters; filter++) {
                const uint32_t product =
                    (uint32_t)words[i * $block_pairs + pair] * (uint32_t)weights[i * $filters + filter];
                parts[filter][pair] = (int32_t)((uint32_t)parts[filter][pair] + product);
                MCUCC_SETTLE(parts[filter][pair]);
            }
        }
    }
    MCUCC_UNROLL_BLOCK
    for (int32_t filter = 0; filter < $filters; filter++) {
        MCUCC_UNROLL_BLOCK
        for (int32_t pair = 0; pair < $pairs; pair++) {
            /* The 2^15 repays what a negative lower half has borrowed. */
            const uint32_t part = (uint32_t)parts[filter][pair];
            sums->joined[filter][pair] += part;
            sums->second[filter][pair] += (uint32_t)((int32_t)(part + 0x8000u) >> 16);
            MCUCC_SETTLE(sums->second[filter][pair]);
        }
    }
}

MCUCC_INLINE void $kernel__store(const struct mcucc_output_channels *all, const struct mcucc_channel *group,
                                 const struct $kernel__sums *sums, mcucc_s8 *output, int32_t last_offset) {
    const int32_t count = all->count;
    const int32_t low = all->low;
    const int32_t high = all->high;
    const mcucc_s8 *last = output + last_offset;
    struct mcucc_channel channels[$filters];
    MCUCC_UNROLL_BLOCK
    for (int32_t filter = 0; filter < $filters; filter++) channels[filter] = group[filter];
    MCUCC_UNROLL_BLOCK
    for (int32_t pixel = 0; pixel < 2 * $pairs; pixel++) {
        if (pixel > 0) {
            if (output == last) return;
            output += count;
            MCUCC_SETTLE(output);
        }
        MCUCC_UNROLL_BLOCK
        for (int32_t filter = 0; filter < $filters; filter++) {
            const uint32_t second = sums->second[filter][pixel / 2];
            const uint32_t sum = (pixel % 2) ? second : sums->joined[filter][pixel / 2] - (second << 16);
            $scale(&output[filter], &channels[filter], sum, low, high);
        }
    }
}

/* Only the first `pixels` of the block are stored. If the filters are odd in number, the last two groups overlap. */
MCUCC_KERNEL void $kernel(const struct mcucc_filter_runs *p, const mcucc_s32 *block, mcucc_s8 *output, int32_t pixels) {
    const int8_t *weights = p->weights;
    const struct mcucc_channel *channels = p->channels.each;
    const void *end = block + $block_pairs * p->depth;
    const int32_t last_offset = (pixels - 1) * p->channels.count;
    for (int32_t first = p->channels.count; first > 0;) {
        first = (first < $filters) ? 0 : first - $filters;
        const struct mcucc_channel *group = channels + first;
        struct $kernel__sums sums;
        MCUCC_UNROLL_BLOCK
        for (int32_t filter = 0; filter < $filters; filter++) {
            const uint32_t bias = (uint32_t)group[filter].bias;
            MCUCC_UNROLL_BLOCK
            for (int32_t pair = 0; pair < $pairs; pair++) {
                sums.joined[filter][pair] = bias + (bias << 16);
                sums.second[filter][pair] = bias;
            }
        }
        const void *words = block;
        do {
            $kernel__add_run(&sums, words, weights);
            words = (const int8_t *)words + weights[$run * $filters];
            weights += $run * $filters + 1;
        } while (words != end);
        $kernel__store(&p->channels, group, &sums, output + first, last_offset);
    }
}
