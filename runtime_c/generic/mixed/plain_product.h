/* Multiplies every filter of a mixed layer with `count` groups of $pixels windows, $filters filters at a time. A block
   of the matrix holds any biases, a word of weights for each value, and any multipliers and shifts. A last block that
   would be short overlaps the one before instead. */
#include "generic/mixed/mixed_matrix.h"
#include "generic/registers.h"
#include "portable/core/fixed_point.h"

/* Adds the products of up to 16 values with int4 weights. Filters f and f + 4 are the halves of one multiplication. */
MCUCC_INLINE void $kernel__run(const $T *window, int32_t apart, const mcucc_u32 *weights, int32_t length,
                               uint32_t sums[$pixels][$filters]) {
    uint32_t halves[$pixels][4] = {{0}};
    MCUCC_UNROLL_BLOCK
    for (int32_t i = 0; i < length; i++) {
        const uint32_t word = weights[i];
        MCUCC_UNROLL_BLOCK
        for (int32_t f = 0; f < 4; f++) {
            MCUCC_UNROLL_BLOCK
            for (int32_t pixel = 0; pixel < $pixels; pixel++) {
                halves[pixel][f] += (uint32_t)window[pixel * apart + i] * ((word >> (4 * f)) & 0x000F000Fu);
                MCUCC_SETTLE(halves[pixel][f]);
            }
        }
    }
    MCUCC_UNROLL_BLOCK
    for (int32_t n = 0; n < 4 * $pixels; n++) {
        const uint32_t both = halves[n / 4][n % 4];
        const int32_t lower = (int16_t)both;
        sums[n / 4][n % 4] += (uint32_t)lower;
        sums[n / 4][n % 4 + $filters - 4] += (uint32_t)((int32_t)(both - (uint32_t)lower) >> 16);
    }
}

MCUCC_INLINE void $kernel__value(const $T *value, int32_t apart, const mcucc_u32 *word,
                                 uint32_t sums[$pixels][$filters]) {
    MCUCC_UNROLL_BLOCK
    for (int32_t f = 0; f < $filters; f++) {
        const int32_t weight = $filters == 4 ? ((const int8_t *)word)[f] : (int32_t)((*word >> (4 * f)) & 15u);
        MCUCC_UNROLL_BLOCK
        for (int32_t pixel = 0; pixel < $pixels; pixel++) {
            sums[pixel][f] += (uint32_t)(value[pixel * apart] * weight);
            MCUCC_SETTLE(sums[pixel][f]);
        }
    }
}

/* This is a function of its own so that its loop has all the registers. */
MCUCC_KERNEL void $kernel__block(const $T *window, int32_t apart, const mcucc_u32 *block,
                                 uint32_t totals[$pixels][$filters]) {
    enum { RUN = $halves ? 16 : 4 };
    const mcucc_u32 *weights = block + $filters * $scaled;
    uint32_t own[$pixels][$filters];
    uint32_t (*const sums)[$filters] = $halves ? totals : own;
    MCUCC_UNROLL_BLOCK
    for (int32_t n = 0; n < $pixels * $filters; n++)
        sums[n / $filters][n % $filters] = $scaled ? block[n % $filters] : 0;
    for (const $T *const end = window + $depth / RUN * RUN; window != end; window += RUN, weights += RUN) {
        if ($halves) $kernel__run(window, apart, weights, RUN, sums);
        MCUCC_UNROLL_BLOCK
        for (int32_t i = 0; i < ($halves ? 0 : RUN); i++) $kernel__value(window + i, apart, weights + i, sums);
    }
    if ($halves && $depth % RUN != 0) $kernel__run(window, apart, weights, $depth % RUN, sums);
    if ($halves) return;
    for (int32_t i = 0; i < $depth % RUN; i++) $kernel__value(window + i, apart, weights + i, sums);
    MCUCC_UNROLL_BLOCK
    for (int32_t n = 0; n < $pixels * $filters; n++)
        totals[n / $filters][n % $filters] = own[n / $filters][n % $filters];
}

MCUCC_INLINE int32_t $kernel__scale(int32_t sum, int32_t multiplier, int32_t shift) {
    if (!$once) return mcucc_requantize(sum, multiplier, shift);
    return (((int32_t)(((int64_t)sum * multiplier) >> 31) >> (-1 - shift)) + 1) >> 1;
}

MCUCC_KERNEL void $kernel(const struct mcucc_mixed_matrix *p, const void *windows, void *output, int32_t count) {
    const struct mcucc_mixed_output out = p->output;
    const int32_t low = out.low - out.zero_point;
    const int32_t high = out.high - out.zero_point;
    const int32_t apart = p->advance / (int32_t)sizeof($T);
    const int32_t line = out.pixel_bytes / (int32_t)sizeof($Out);
    const int32_t channels = p->group_bytes / (int32_t)sizeof($Out);
    const int32_t width = mcucc_min(channels, $filters);
    for (int32_t group = 0; group < count; group++) {
        const $T *const window = (const $T *)windows + group * $pixels * apart;
        uint32_t corrections[$pixels] = {0};
        for (int32_t pixel = 0; $offset && pixel < $pixels; pixel++) {
            uint32_t total = 0;
            for (int32_t i = 0; i < $depth; i++) {
                const int32_t value = window[pixel * apart + i];
                total += (uint32_t)value;
            }
            corrections[pixel] = total * (uint32_t)p->weight_offset;
        }
        const mcucc_u32 *block = p->blocks;
        for (int32_t next = 0; next < channels; next += $filters, block += $depth + 3 * $filters * $scaled) {
            const mcucc_s32 *const scales = (const mcucc_s32 *)block + $filters * $scaled + $depth;
            $Out *const first = ($Out *)output + group * $pixels * line + mcucc_min(next, channels - width);
            uint32_t sums[$pixels][$filters];
            $kernel__block(window, apart, block, sums);
            for (int32_t f = 0; f < width; f++) {
                MCUCC_UNROLL_BLOCK
                for (int32_t pixel = 0; pixel < $pixels; pixel++) {
                    int32_t value = (int32_t)(sums[pixel][f] + corrections[pixel]);
                    if ($scaled) {
                        value = mcucc_clamp($kernel__scale(value, scales[f], scales[$filters + f]), low, high) +
                                out.zero_point;
                    }
                    first[pixel * line + f] = ($Out)value;
                }
            }
        }
    }
}
