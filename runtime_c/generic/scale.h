/* Requantises and stores a sum. mcucc/kernels/generic/scaling.py says when the short forms give TensorFlow Lite Micro's
 * bits. */
#include "generic/channels.h"
#include "generic/registers.h"
#include "portable/core/fixed_point.h"

MCUCC_KERNEL int32_t $kernel__in_full(int32_t sum, int32_t multiplier, int32_t shift) {
    return mcucc_requantize(sum, multiplier, shift);
}

MCUCC_INLINE void $kernel(mcucc_s8 *output, const struct mcucc_channel *channel, uint32_t sum, int32_t low,
                          int32_t high) {
    const bool is_negative = (int32_t)sum < 0;
    int32_t value;
    if ($in_full) {
        const int32_t steps = $kernel__in_full((int32_t)sum, channel->multiplier, channel->shift);
        value = mcucc_clamp(steps, low - channel->offset, high - channel->offset) + channel->offset;
    } else if (is_negative && !$rounds_negatives) {
        value = low;
    } else {
        /* The upper word keeps the bit that decides the first rounding, so one addition and one shift do both. */
        value = (int32_t)(((int64_t)(int32_t)(sum << 2) * channel->multiplier) >> 32) + channel->offset;
        if (is_negative) value -= 2;
        value >>= channel->shift;
        value = mcucc_min($rounds_negatives ? mcucc_max(value, low) : value, high);
    }
    MCUCC_SETTLE(value);
    *output = (mcucc_s8)value;
}
