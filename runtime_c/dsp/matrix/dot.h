/* portable/core/dot.h for four filters of int8 weights. A word has two filters' weights for a pair of inputs. */
#include "dsp/simd.h"

MCUCC_INLINE $Sum mcucc_dsp_mac_$variant($Sum sum, uint32_t pair, uint32_t weights) {
    __asm__("$mac" : "+r"(sum) : "r"(pair), "r"(weights));
    return sum;
}

MCUCC_INLINE void mcucc_dsp_pair_$variant($Sum *sums, uint32_t pair, uint32_t first, uint32_t second) {
    sums[0] = mcucc_dsp_mac_$variant(sums[0], pair, mcucc_dsp_even(first));
    sums[1] = mcucc_dsp_mac_$variant(sums[1], pair, mcucc_dsp_odd(first));
    sums[2] = mcucc_dsp_mac_$variant(sums[2], pair, mcucc_dsp_even(second));
    sums[3] = mcucc_dsp_mac_$variant(sums[3], pair, mcucc_dsp_odd(second));
}

/* Four int8 inputs give the pairs (0, 2) and (1, 3). int16 inputs may end with a single pair. */
MCUCC_INLINE void $kernel(const struct $arithmetic *p, $Sum *sums, const $T *input, const void *weights, int32_t at,
                          int32_t length) {
    const mcucc_u32 *values = (const void *)input;
    const mcucc_u32 *words = (const void *)((const int8_t *)weights + at);
    const uint32_t offsets = (uint16_t)mcucc_centre_$math(p, 0) * 0x10001u;
    for (const mcucc_u32 *end = words + (length & ~3); words != end; words += 4) {
        uint32_t first = *values++;
        uint32_t second;
        if (sizeof *input == 2) {
            second = *values++;
        } else {
            __asm__("sxtab16 %0, %1, %2, ror #8" : "=r"(second) : "r"(offsets), "r"(first));
            __asm__("sxtab16 %0, %1, %0" : "+r"(first) : "r"(offsets));
        }
        mcucc_dsp_pair_$variant(sums, first, words[0], words[1]);
        mcucc_dsp_pair_$variant(sums, second, words[2], words[3]);
    }
    if (sizeof *input == 2 && length & 2) mcucc_dsp_pair_$variant(sums, *values, words[0], words[1]);
}
