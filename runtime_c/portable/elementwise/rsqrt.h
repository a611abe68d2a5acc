/* The inverse square root of an int16 value. */
#include "portable/core/inverse_sqrt.h"
#include "portable/core/scaling.h"

/* 1 / sqrt(x) with 20 fraction bits. */
static inline int32_t mcucc_inverse_sqrt_q20(int32_t x) {
    int32_t shift;
    const int32_t multiplier = mcucc_inverse_sqrt(x, &shift);
    return mcucc_requantize(1, multiplier, shift + 20);
}
