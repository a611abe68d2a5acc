/* Shifts a frame up as far as it goes, so that an FFT loses few bits. It takes two samples at a time, in one word. */
#include "portable/core/bit_length.h"
#include "portable/core/unroll.h"

/* A value with the bit length of the greatest magnitude. */
MCUCC_INLINE int32_t $kernel__peak(const mcucc_s16 *samples, const mcucc_u32 *pairs, int32_t size) {
    uint32_t bits = 0;
    MCUCC_UNROLL
    for (int32_t i = 0; i < size / 2; i++) {
        const uint32_t signs = (pairs[i] >> 15) & 0x10001u;
        bits |= (pairs[i] ^ ((signs << 16) - signs)) + signs;
    }
    int32_t peak = (int32_t)((bits | (bits >> 16)) & 0xFFFFu);
    if ((peak <= INT16_MAX) && (size % 2 == 0)) return peak;

    /* TFLM's peak wraps at -32768, and the samples after that start it afresh. The micro front end skips it. */
    peak = 0;
    for (int32_t i = 0; i < size; i++) {
        const int32_t x = samples[i];
        if ($skips_least && (x == INT16_MIN)) continue;
        peak = (x > peak) ? x : (-x > peak) ? (int16_t)-x : peak;
    }
    return peak;
}

MCUCC_KERNEL void $kernel(const void *input, void *output, mcucc_s32 *shift, int32_t size) {
    const mcucc_s16 *samples = input;
    const mcucc_u32 *pairs = input;
    mcucc_u32 *shifted = output;
    const int32_t peak = $kernel__peak(samples, pairs, size);
    const int32_t bits = (peak > 0) ? 15 - mcucc_bit_length((uint32_t)peak) : 0;
    const uint32_t kept = (0xFFFFFFFFu << (16 + bits)) | 0xFFFFu;
    MCUCC_UNROLL
    for (int32_t i = 0; i < size / 2; i++) shifted[i] = (pairs[i] << bits) & kept;
    if (size % 2 != 0) ((mcucc_s16 *)output)[size - 1] = (int16_t)((uint32_t)samples[size - 1] << bits);
    *shift = bits;
}
