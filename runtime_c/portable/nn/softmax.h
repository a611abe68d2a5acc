/* Softmax of 8-bit values. */
#include "portable/core/bit_length.h"
#include "portable/core/reciprocal.h"
#include "portable/core/saturate.h"
#include "portable/core/unroll.h"

struct $kernel {
    int32_t depth;
    int32_t entries;
    const int32_t *exponentials; /* in Q31, by distance from the greatest value; those past `entries` count as 0 */
};

MCUCC_INLINE int32_t mcucc_exponential_$variant(const struct $kernel *p, int32_t distance) {
    return ($has_every_entry || (distance < p->entries)) ? p->exponentials[distance] : 0;
}

MCUCC_INLINE void mcucc_four_exponentials_$variant(const struct $kernel *p, const $T *input, int32_t greatest,
                                                   int32_t *exponentials) {
    MCUCC_UNROLL
    for (int32_t i = 0; i < 4; i++) exponentials[i] = mcucc_exponential_$variant(p, greatest - input[i]);
}

/* exponential * reciprocal with TFLM's two roundings, the second by `shift` + 1 bits, as a stored value. */
MCUCC_INLINE $Out mcucc_share_$variant(int32_t exponential, int32_t reciprocal, int32_t shift) {
#if defined(__ARM_ARCH_ISA_THUMB) && __ARM_ARCH_ISA_THUMB == 1
    const int32_t share = ((mcucc_high_multiply(exponential, reciprocal) >> shift) + 1) >> 1;
#else
    const int64_t both_halves = ((int64_t)1 << (31 + shift)) + (1 << 30);
    const int32_t share = (int32_t)(mcucc_add_product(both_halves, exponential, reciprocal) >> 32) >> shift;
#endif
    return ($Out)(MCUCC_SATURATE(share - (1 << ($bits - 1)), $bits) + ((1 << ($bits - 1)) + $least));
}

MCUCC_KERNEL void $kernel(const struct $kernel *restrict p, const $T *input, $Out *output, int32_t vectors) {
    const int32_t depth = p->depth;
    for (; vectors > 0; vectors--) {
        const $T *const end = input + depth;
        const $T *const fours_end = input + ($unrolled ? depth & ~3 : 0);
        int32_t greatest = *input;
        const $T *next = input;
        for (; next != fours_end; next += 4) {
            MCUCC_UNROLL
            for (int32_t i = 0; i < 4; i++) greatest = mcucc_max(greatest, next[i]);
        }
        while (next != end) greatest = mcucc_max(greatest, *next++);

        uint32_t sum = 0; /* Q12.19. It stops at 4096, where every 8-bit result is 0. */
        for (next = input; next != fours_end; next += 4) {
            int32_t exponentials[4];
            mcucc_four_exponentials_$variant(p, next, greatest, exponentials);
            MCUCC_UNROLL
            for (int32_t i = 0; i < 4; i++) sum += ((uint32_t)exponentials[i] + 2048u) >> 12;
        }
        while ((next != end) && ($unrolled || (sum < 0x80000000u))) {
            sum += ((uint32_t)mcucc_exponential_$variant(p, greatest - *next++) + 2048u) >> 12;
        }

        const int32_t headroom = 32 - mcucc_bit_length(sum);
        const int32_t shift = mcucc_min(42 - $bits - headroom, 31);
        const int32_t reciprocal = mcucc_reciprocal((int32_t)((sum << headroom) >> 1));
        for (; input != fours_end; input += 4) {
            int32_t exponentials[4];
            mcucc_four_exponentials_$variant(p, input, greatest, exponentials);
            MCUCC_UNROLL
            for (int32_t i = 0; i < 4; i++) *output++ = mcucc_share_$variant(exponentials[i], reciprocal, shift);
        }
        while (input != end) {
            *output++ = mcucc_share_$variant(mcucc_exponential_$variant(p, greatest - *input++), reciprocal, shift);
        }
    }
}
