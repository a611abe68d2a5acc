/* Turns floats into int16 values with a common step, for a hybrid layer. */
#include "portable/core/unroll.h"

union mcucc_fixed_bits {
    float value;
    uint32_t bits;
};

/* The largest magnitude, which is at least 2^-100 so that one can divide by it. A NaN counts as the largest. */
MCUCC_KERNEL float mcucc_largest_magnitude(const mcucc_f32 *values, int32_t count) {
    const mcucc_u32 *word = (const mcucc_u32 *)values;
    uint32_t doubled = 27u << 24;
    for (const mcucc_u32 *const end = word + (count & ~3); word != end; word += 4) {
        MCUCC_UNROLL
        for (int32_t i = 0; i < 4; i++) doubled = (word[i] << 1) > doubled ? word[i] << 1 : doubled;
    }
    for (int32_t i = 0; i < (count & 3); i++) doubled = (word[i] << 1) > doubled ? word[i] << 1 : doubled;
    return (union mcucc_fixed_bits){.bits = doubled >> 1}.value;
}

/* Adding 1.5 * 2^23 rounds a float to an integer, and leaves that in its low bits. */
MCUCC_INLINE uint16_t mcucc_fixed_value(float scaled) {
    return (uint16_t)(union mcucc_fixed_bits){.value = scaled + 12582912.0f}.bits;
}

/* `fixed` may start where `values` does. */
MCUCC_KERNEL void mcucc_to_fixed(const mcucc_f32 *values, int32_t count, float factor, mcucc_u16 *fixed) {
    for (const mcucc_f32 *const end = values + (count & ~3); values != end; values += 4, fixed += 4) {
        const float four[] = {values[0], values[1], values[2], values[3]};
        MCUCC_UNROLL
        for (int32_t i = 0; i < 4; i++) fixed[i] = mcucc_fixed_value(four[i] * factor);
    }
    for (int32_t i = 0; i < (count & 3); i++) fixed[i] = mcucc_fixed_value(values[i] * factor);
}
