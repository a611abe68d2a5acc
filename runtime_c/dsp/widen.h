/* Widens int8 values to the halfword pairs that SMLAD takes. Each four values give the pairs (0, 2) and (1, 3). */
#include "dsp/simd.h"

MCUCC_INLINE mcucc_u32 *mcucc_dsp_widen_word(uint32_t bytes, mcucc_u32 *pairs, int32_t pitch) {
    pairs[0] = mcucc_dsp_even(bytes);
    pairs[pitch] = mcucc_dsp_odd(bytes);
    return pairs + 2 * pitch;
}

/* The pairs go to every `pitch`th word. Returns where the next would go. */
MCUCC_INLINE mcucc_u32 *mcucc_dsp_widen(const int8_t *source, int32_t words, mcucc_u32 *pairs, int32_t pitch) {
    const int8_t *const end = source + 4 * words;
    if (words & 1) {
        pairs = mcucc_dsp_widen_word(mcucc_dsp_load(source), pairs, pitch);
        source += 4;
    }
    if (words & 2) {
        const uint32_t a = mcucc_dsp_load(source);
        const uint32_t b = mcucc_dsp_load(source + 4);
        pairs = mcucc_dsp_widen_word(b, mcucc_dsp_widen_word(a, pairs, pitch), pitch);
        source += 8;
    }
    while (source != end) {
#ifdef __ARM_FEATURE_UNALIGNED
        uint32_t a;
        uint32_t b;
        uint32_t c;
        uint32_t d; /* Compilers would part these loads, and each would then cost two cycles. */
        __asm__("ldr %0, [%4], #4\n\tldr %1, [%4], #4\n\tldr %2, [%4], #4\n\tldr %3, [%4], #4"
                : "=r"(a), "=r"(b), "=r"(c), "=r"(d), "+r"(source)
                :
                : "memory");
#else
        const uint32_t a = mcucc_dsp_load(source);
        const uint32_t b = mcucc_dsp_load(source + 4);
        const uint32_t c = mcucc_dsp_load(source + 8);
        const uint32_t d = mcucc_dsp_load(source + 12);
        source += 16;
#endif
        pairs = mcucc_dsp_widen_word(b, mcucc_dsp_widen_word(a, pairs, pitch), pitch);
        pairs = mcucc_dsp_widen_word(d, mcucc_dsp_widen_word(c, pairs, pitch), pitch);
    }
    return pairs;
}

/* The same for any number of values. Two more make a pair, and a last odd one leaves half a word as it was. */
MCUCC_INLINE mcucc_u32 *mcucc_dsp_widen_any(const int8_t *source, int32_t count, mcucc_u32 *pairs, int32_t pitch) {
    pairs = mcucc_dsp_widen(source, count >> 2, pairs, pitch);
    source += count & ~3;
    if (count & 2) {
        const int16_t a = source[0];
        const int16_t b = source[1];
        ((mcucc_s16 *)pairs)[0] = a;
        ((mcucc_s16 *)pairs)[1] = b;
        source += 2;
        pairs += pitch;
    }
    if (count & 1) {
        *(mcucc_s16 *)pairs = *source;
        pairs += pitch;
    }
    return pairs;
}
