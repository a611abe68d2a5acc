/* Scales a value with TFLM's two roundings, as `requantize` in macros.h does in its form ROUNDS_NEGATIVES. */
#include "dsp/simd.h"

struct mcucc_dsp_scale {
    uint32_t multiplier, divisor;
};

/* sum + a * b / 2^32, with halves rounded up. */
MCUCC_INLINE int32_t mcucc_dsp_add_high(int32_t sum, int32_t a, uint32_t b) {
    int32_t result;
    __asm__("smmlar %0, %1, %2, %3" : "=r"(result) : "r"(a), "r"(b), "r"(sum));
    return result;
}

MCUCC_INLINE int32_t mcucc_dsp_add_scaled(int32_t sum, int32_t value, const struct mcucc_dsp_scale *scale) {
    int32_t high = mcucc_dsp_add_high(value, value, scale->multiplier);
    __asm__("lsl %0, %0, %1" : "+r"(high) : "r"(scale->divisor));
    return mcucc_dsp_add_high(sum, high + (high >> 31), scale->divisor);
}

MCUCC_INLINE int8_t mcucc_dsp_saturate(int32_t value) {
    __asm__("ssat %0, #8, %0" : "+r"(value) : : "cc");
    return (int8_t)value;
}
