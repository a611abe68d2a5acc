/* Float division that rounds down. */
#include "portable/core/float_math.h"

/* The remainder, with the divisor's sign. */
static inline float mcucc_floor_modf(float a, float b) {
    const float rest = mcucc_fmodf(a, b);
    return ((rest != 0.0f) && ((rest < 0.0f) != (b < 0.0f))) ? rest + b : rest;
}

/* A quotient just below a whole number may round up to it, which leaves almost the whole divisor as remainder. */
static inline float mcucc_floor_divf(float a, float b) {
    const float quotient = mcucc_divf(a, b);
    const float whole = mcucc_floorf(quotient);
    return ((whole == quotient) && (mcucc_floor_modf(a, b) / b > 0.5f)) ? whole - 1.0f : whole;
}
