/* Fixed-point arithmetic that gives TensorFlow Lite Micro's bits. */
#include "portable/core/common.h"

MCUCC_INLINE int64_t mcucc_add_product(int64_t sum, int32_t a, int32_t b) {
#if defined(__GNUC__) && defined(__thumb2__)
    /* GCC often takes five instructions, if it knows the sign of a factor or uses one in a loop. */
    uint32_t low = (uint32_t)sum;
    uint32_t high = (uint32_t)(sum >> 32);
    __asm__("smlal %0, %1, %2, %3" : "+r"(low), "+r"(high) : "r"(a), "r"(b));
    return (int64_t)(((uint64_t)high << 32) | low);
#else
    return sum + (int64_t)a * b;
#endif
}

/* a * b / 2^31, with halves rounded up. At most one of them is INT32_MIN. */
#if defined(__ARM_ARCH_ISA_THUMB) && __ARM_ARCH_ISA_THUMB == 1
/* From 16-bit halves, since a Cortex-M0 has no long multiply and the library's takes twice as long. */
static inline int32_t mcucc_high_multiply(int32_t a, int32_t b) {
    const int32_t a_high = a >> 16;
    const int32_t a_low = (uint16_t)a;
    const int32_t b_high = b >> 16;
    const int32_t b_low = (uint16_t)b;
    const int32_t first = a_high * b_low + (int32_t)(((uint32_t)a_low * (uint32_t)b_low) >> 16);
    const int32_t second = a_low * b_high + (uint16_t)first + (1 << 14);
    return (int32_t)(2 * (uint32_t)(a_high * b_high + (first >> 16)) + (uint32_t)(second >> 15));
}
#else
MCUCC_INLINE int32_t mcucc_high_multiply(int32_t a, int32_t b) {
    return (int32_t)((((int64_t)a * b) + (1 << 30)) >> 31);
}
#endif

/* x / 2^shift, with halves rounded away from zero, for a shift of 0 to 31. */
MCUCC_INLINE int32_t mcucc_rounding_shift(int32_t x, int32_t shift) {
    const uint32_t mask = ((uint32_t)1 << shift) - 1u;
    return (x >> shift) + (((uint32_t)x & mask) > ((mask >> 1) + (x < 0)));
}

/* x * multiplier * 2^(shift - 31), rounded twice, for a shift of -31 to 31. */
MCUCC_INLINE int32_t mcucc_requantize(int32_t x, int32_t multiplier, int32_t shift) {
    if (shift >= 0) return mcucc_high_multiply((int32_t)((uint32_t)x << shift), multiplier);
    /* A high product is never at a limit of int32, so it has room for a rounding shift that is shorter. */
    const int32_t high = mcucc_high_multiply(x, multiplier);
    return (((high + (high >> 31)) >> ~shift) + 1) >> 1;
}

/* The same rounded once, with halves away from zero, for a shift of -31 to 31. */
MCUCC_INLINE int32_t mcucc_requantize_once(int32_t x, int32_t multiplier, int32_t shift) {
    const int64_t doubled = (((int64_t)x * multiplier * 2) - (x < 0)) >> (31 - shift);
    return (int32_t)((doubled + 1) >> 1);
}

/* The same for a 64-bit sum: rounded once, with the multiplier cut to 16 bits, for a shift of -31 to 14. */
MCUCC_INLINE int32_t mcucc_requantize_wide(int64_t x, int32_t multiplier, int32_t shift) {
    const int32_t reduced = (multiplier < 0x7FFF0000) ? ((multiplier + (1 << 15)) >> 16) : 0x7FFF;
    /* Most shifts can move into the multiplier, which leaves the result in the upper word. */
    if ((shift >= -17) && (shift <= 0)) {
        return (int32_t)((((uint64_t)x * ((uint32_t)reduced << (17 + shift))) + (1u << 31)) >> 32);
    }
    const int64_t doubled = (int64_t)((uint64_t)x * (uint32_t)reduced) >> (14 - shift);
    return (int32_t)((doubled >> 1) + (doubled & 1));
}
