/* int8 to the halfword pairs that SMLAD takes. Each four values give the pairs (0, 2) and (1, 3). */
#include "dsp/simd.h"

/* The pairs go to every `pitch`th word. Returns where the next would go. */
MCUCC_INLINE mcucc_u32 *mcucc_dsp_widen(const int8_t *source, int32_t words, mcucc_u32 *pairs, int32_t pitch) {
    const int8_t *const end = source + 4 * words;
    if (words & 1) {
        const uint32_t a = mcucc_dsp_load(source);
        pairs[0] = mcucc_dsp_even(a), pairs[pitch] = mcucc_dsp_odd(a);
        source += 4, pairs += 2 * pitch;
    }
    for (; source != end; source += 8, pairs += 4 * pitch) {
        const uint32_t a = mcucc_dsp_load(source), b = mcucc_dsp_load(source + 4);
        pairs[0] = mcucc_dsp_even(a), pairs[pitch] = mcucc_dsp_odd(a);
        pairs[2 * pitch] = mcucc_dsp_even(b), pairs[3 * pitch] = mcucc_dsp_odd(b);
    }
    return pairs;
}

/* The same for any number of values. Two more make a pair, and a last odd one leaves half a word as it was. */
MCUCC_INLINE mcucc_u32 *mcucc_dsp_widen_any(const int8_t *source, int32_t count, mcucc_u32 *pairs, int32_t pitch) {
    pairs = mcucc_dsp_widen(source, count >> 2, pairs, pitch);
    source += count & ~3;
    if (count & 2) {
        const int16_t a = source[0], b = source[1];
        ((mcucc_s16 *)pairs)[0] = a, ((mcucc_s16 *)pairs)[1] = b;
        source += 2, pairs += pitch;
    }
    if (count & 1) *(mcucc_s16 *)pairs = *source, pairs += pitch;
    return pairs;
}
