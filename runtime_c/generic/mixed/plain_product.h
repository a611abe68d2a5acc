/* Multiplies every filter of a mixed layer with `count` groups of $pixels windows, $filters filters at a time. A block
   of the matrix holds any biases, a word of weights for each value, and any multipliers and shifts. A last block that
   would be short overlaps the one before instead. */
#include "generic/mixed/mixed_matrix.h"
#include "generic/registers.h"
#include "portable/core/fixed_point.h"

MCUCC_INLINE int32_t $kernel__scale(int32_t sum, int32_t multiplier, int32_t shift) {
    if (!$once) return mcucc_requantize(sum, multiplier, shift);
    /* With int16 values the multiplier has only 15 bits, so two 32-bit products serve. */
    const int32_t top = multiplier >> 16;
    const int32_t product = sizeof($T) == 2 ? (sum >> 15) * top + (((sum & 0x7FFF) * top) >> 15)
                                            : (int32_t)(((int64_t)sum * multiplier) >> 31);
    return ((product >> (-1 - shift)) + 1) >> 1;
}

/* This is a function of its own so that its loop has all the registers. */
MCUCC_KERNEL void $kernel__store(const struct mcucc_mixed_output *p, const uint32_t *sums, const mcucc_s32 *scales,
                                 $Out *output, int32_t count) {
    const int32_t zero_point = p->zero_point;
    const int32_t low = p->low - zero_point;
    const int32_t high = p->high - zero_point;
    for (const $Out *const end = output + count; output != end; output++, sums++) {
        int32_t value = (int32_t)*sums;
        if ($scaled) {
            value = mcucc_clamp($kernel__scale(value, scales[0], scales[$filters]), low, high) + zero_point;
            scales++;
        }
        *output = ($Out)value;
    }
}

MCUCC_KERNEL void $kernel(const struct mcucc_mixed_matrix *p, const void *windows, void *output, int32_t count) {
    const int32_t depth = p->depth;
    const int32_t apart = p->advance / (int32_t)sizeof($T);
    const int32_t line = p->output.pixel_bytes / (int32_t)sizeof($Out);
    const int32_t channels = p->group_bytes / (int32_t)sizeof($Out);
    const int32_t width = mcucc_min(channels, $filters);
    for (int32_t group = 0; group < count; group++) {
        const $T *const window = (const $T *)windows + group * $pixels * apart;
        uint32_t corrections[$pixels];
        for (int32_t pixel = 0; pixel < $pixels; pixel++) {
            uint32_t total = 0;
            for (int32_t i = 0; $offset && i < depth; i++) {
                const int32_t value = window[pixel * apart + i];
                total += (uint32_t)value;
            }
            corrections[pixel] = total * (uint32_t)p->weight_offset;
        }
        const mcucc_u32 *block = p->blocks;
        for (int32_t next = 0; next < channels; next += $filters, block += depth + 3 * $filters * $scaled) {
            const mcucc_u32 *const weights = block + $filters * $scaled;
            $Out *const first = ($Out *)output + group * $pixels * line + mcucc_min(next, channels - width);
            uint32_t sums[$pixels * $filters];
            MCUCC_UNROLL_BLOCK
            for (int32_t n = 0; n < $pixels * $filters; n++) {
                sums[n] = corrections[n / $filters] + ($scaled ? block[n % $filters] : 0);
            }
            $sums(sums, window, weights, depth, apart);
            for (int32_t pixel = 0; pixel < $pixels; pixel++) {
                $kernel__store(&p->output, sums + pixel * $filters, (const mcucc_s32 *)weights + depth,
                               first + pixel * line, width);
            }
        }
    }
}
