/* Adds the products of $pixels windows with a block of $filters filters to their sums. Each value has a word of
   weights: four int8 ones, or eight unsigned ones of 4 bits. With 8-bit values, two of those share a multiplication,
   whose halves hold the sums of a run of 16 values. */
#include "generic/registers.h"

enum { $kernel__lanes = $halves ? 4 : $filters };

MCUCC_INLINE void $kernel__value(uint32_t lanes[$pixels][$kernel__lanes], const $T *const windows[$pixels], int32_t i,
                                 const mcucc_u32 *weights) {
    MCUCC_UNROLL_BLOCK
    for (int32_t f = 0; f < $kernel__lanes; f++) {
        const uint32_t nibbles = (weights[i] >> (4 * f)) & ($halves ? 0x000F000Fu : 0xFu);
        const int32_t weight = $filters == 4 ? ((const int8_t *)weights)[4 * i + f] : (int32_t)nibbles;
        MCUCC_UNROLL_BLOCK
        for (int32_t pixel = 0; pixel < $pixels; pixel++) {
            lanes[pixel][f] += (uint32_t)(windows[pixel][i] * weight);
            MCUCC_SETTLE(lanes[pixel][f]);
        }
    }
}

MCUCC_KERNEL void $kernel(uint32_t *sums, const $T *window, const mcucc_u32 *weights, int32_t depth, int32_t apart) {
    const $T *windows[$pixels];
    for (int32_t pixel = 0; pixel < $pixels; pixel++) windows[pixel] = window + pixel * apart;
    do {
        const int32_t length = $halves ? mcucc_min(depth, 16) : depth;
        uint32_t lanes[$pixels][$kernel__lanes];
        MCUCC_UNROLL_BLOCK
        for (int32_t n = 0; n < $pixels * $kernel__lanes; n++) {
            lanes[n / $kernel__lanes][n % $kernel__lanes] = $halves ? 0 : sums[n];
        }
        for (const mcucc_u32 *const end = weights + (length & ~3); weights != end; weights += 4) {
            MCUCC_UNROLL_BLOCK
            for (int32_t i = 0; i < 4; i++) $kernel__value(lanes, windows, i, weights);
            for (int32_t pixel = 0; pixel < $pixels; pixel++) windows[pixel] += 4;
        }
        for (int32_t i = 0; i < (length & 3); i++) $kernel__value(lanes, windows, i, weights);
        MCUCC_UNROLL_BLOCK
        for (int32_t n = 0; n < $pixels * $kernel__lanes; n++) {
            const uint32_t lane = lanes[n / $kernel__lanes][n % $kernel__lanes];
            const int32_t lower = (int16_t)lane;
            if ($halves) {
                sums[n / 4 * 8 + n % 4] += (uint32_t)lower;
                sums[n / 4 * 8 + n % 4 + 4] += (uint32_t)((int32_t)(lane - (uint32_t)lower) >> 16);
            } else {
                sums[n] = lane;
            }
        }
        depth -= length;
    } while (depth);
}
