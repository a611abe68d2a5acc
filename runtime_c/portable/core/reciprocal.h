/* The fixed-point reciprocal by which 8-bit softmax and logarithms divide. */
#include "portable/core/fixed_point.h"

/* 1 / (2 * half) in Q31, for a Q31 `half` from 1/2 up: three Newton steps in Q2.29 from the line 48/17 - 32/17 half. */
MCUCC_INLINE int32_t mcucc_reciprocal(int32_t half) {
    int32_t x = 1515870810 + mcucc_high_multiply(half, -1010580540);
    for (int32_t step = 0; step < 3; step++) x += 4 * mcucc_high_multiply(x, (1 << 29) - mcucc_high_multiply(half, x));
    return (x >= (1 << 30)) ? INT32_MAX : (2 * x);
}
