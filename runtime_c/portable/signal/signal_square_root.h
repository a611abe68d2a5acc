/* Square roots, rounded to the nearest and then shifted down. The root of a 32-bit value stays within 16 bits. */
#include "portable/core/bit_length.h"

/* The root of a value from 2^30 on, rounded down. */
MCUCC_INLINE uint32_t $kernel__of_word(uint32_t x) {
    /* The tangent at 9/16 is up to 8.4% too high. Two of Newton's steps leave the root, or one more. */
    uint32_t root = (((x >> 16) * 43691u) >> 16) + 24577u;
    root = (root + (x / root)) >> 1;
    root = (root + (x / root)) >> 1;
    return root - ((root > UINT16_MAX) || (root * root > x));
}

/* The root of a value above 0, rounded down, or one more. As in long division, the rest gives the lower 16 bits. */
MCUCC_INLINE uint32_t $kernel__estimate(uint64_t x) {
    uint32_t high = (uint32_t)(x >> 32);
    uint32_t low = (uint32_t)x;
    int32_t halvings = 0;
    if (high == 0u) {
        high = low;
        low = 0;
        halvings = 16;
    }
    const int32_t spare = (32 - mcucc_bit_length(high)) & ~1;
    high = (high << spare) | ((low >> 1) >> (31 - spare));
    low <<= spare;
    const uint32_t upper = $kernel__of_word(high);
    const uint32_t lower = (((high - (upper * upper)) << 15) | (low >> 17)) / upper;
    return ((upper << 16) + ((lower > UINT16_MAX) ? UINT16_MAX : lower)) >> (halvings + (spare >> 1));
}

MCUCC_KERNEL void $kernel(const mcucc_u64 *input, const mcucc_s32 *shift, mcucc_u32 *output, int32_t count) {
    const int32_t bits = *shift & 31;
    for (int32_t i = 0; i < count; i++) {
        const uint64_t x = input[i];
        const uint32_t root = (x != 0u) ? $kernel__estimate(x) : 0u;
        const uint32_t greatest = (x >> 32) ? UINT32_MAX : UINT16_MAX;
        /* The estimate is within 1 of the nearest root, which is r if r^2 - r < x <= r^2 + r. */
        const int64_t rest = (int64_t)(x - ((uint64_t)root * root));
        uint32_t nearest = root;
        if (rest > (int64_t)root) nearest += root < greatest;
        if ((rest < 0) && (-rest >= (int64_t)root)) nearest--;
        output[i] = nearest >> bits;
    }
}
