/* The fixed-point inverse square root, with TensorFlow Lite Micro's bits. */
#include "portable/core/fixed_point.h"

/* 1 / sqrt(value) as a multiplier and a left shift, by five Newton steps in Q3.28. 0 counts as 1. */
static inline int32_t mcucc_inverse_sqrt(int32_t value, int32_t *shift) {
    *shift = 0;
    if (value <= 1) return INT32_MAX;
    int32_t exponent = -11;
    int32_t x = 1 << 28;
    for (; value >= (1 << 29); value >>= 2) exponent--;
    for (; value < (1 << 27); value <<= 2) exponent++;
    const int32_t half = ((value >> 1) + 1) >> 1;
    for (int32_t step = 0; step < 5; step++) {
        const int32_t cube = mcucc_high_multiply(mcucc_high_multiply(x, x), x);
        x = 8 *
            (mcucc_high_multiply(3 << 27, x) - mcucc_high_multiply(half, (cube < (1 << 25)) ? cube << 6 : INT32_MAX));
    }
    *shift = mcucc_min(exponent, 0);
    return mcucc_high_multiply(x, 1518500250) << mcucc_max(exponent, 0);
}
