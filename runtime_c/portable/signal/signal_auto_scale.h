/* Shifts a frame up as far as it goes, so that an FFT loses few bits. */
#include "portable/core/bit_length.h"

MCUCC_KERNEL void $kernel(const mcucc_s16 *input, mcucc_s16 *output, mcucc_s32 *shift, int32_t size) {
    int16_t peak = 0; /* It wraps at -32768, as TFLM's does. */
    for (int32_t i = 0; i < size; i++) {
        const int16_t x = input[i];
        peak = (x > peak) ? x : (-x > peak) ? (int16_t)-x : peak;
    }
    const int32_t bits = (peak > 0) ? 15 - mcucc_bit_length((uint32_t)peak) : 0;
    for (int32_t i = 0; i < size; i++) output[i] = (int16_t)((uint32_t)input[i] << bits);
    *shift = bits;
}
