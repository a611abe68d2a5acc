/* Raises an integer to an integer power, by repeated squaring. */
#include "portable/core/common.h"

/* It wraps on overflow. A negative exponent gives the reciprocal, rounded towards zero. */
static inline uint64_t mcucc_whole_power(uint64_t base, int64_t exponent) {
    if (exponent < 0) return base * base != 1 ? 0 : exponent & 1 ? base : 1;
    uint64_t product = 1;
    for (; exponent != 0; exponent >>= 1) {
        if ((exponent & 1) != 0) product *= base;
        base *= base;
    }
    return product;
}
