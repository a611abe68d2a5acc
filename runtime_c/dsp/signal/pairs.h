/* The DSP extension's instructions on a pair of int16 values in one word, such as a complex number's two parts. */
#include "portable/core/common.h"

#define MCUCC_PAIR_INSTRUCTION(name)                                                                                   \
    MCUCC_INLINE uint32_t mcucc_##name(uint32_t a, uint32_t b) {                                                       \
        uint32_t result;                                                                                               \
        __asm__(#name " %0, %1, %2" : "=r"(result) : "r"(a), "r"(b));                                                  \
        return result;                                                                                                 \
    }

MCUCC_PAIR_INSTRUCTION(sadd16)  /* a + b */
MCUCC_PAIR_INSTRUCTION(ssub16)  /* a - b */
MCUCC_PAIR_INSTRUCTION(shadd16) /* (a + b) / 2 */
MCUCC_PAIR_INSTRUCTION(shsub16) /* (a - b) / 2 */
MCUCC_PAIR_INSTRUCTION(sasx)    /* a + ib */
MCUCC_PAIR_INSTRUCTION(ssax)    /* a - ib */
MCUCC_PAIR_INSTRUCTION(pkhbt)   /* the lower half of a, and the upper half of b */

/* Both values times a fraction of 2^16, rounded. */
MCUCC_INLINE uint32_t mcucc_pair_times(uint32_t pair, uint32_t fraction) {
    uint32_t low;
    uint32_t high;
    __asm__("smlabb %0, %2, %3, %4\n\t"
            "smlatb %1, %2, %3, %4\n\t"
            "pkhtb %1, %1, %0, asr #16"
            : "=&r"(low), "=r"(high)
            : "r"(pair), "r"(fraction), "r"(0x8000));
    return high;
}

/* The complex product with a fraction of 2^15, rounded. */
MCUCC_INLINE uint32_t mcucc_pair_turn(uint32_t pair, uint32_t twiddle) {
    uint32_t real;
    uint32_t imaginary;
    __asm__("smlsd %0, %2, %3, %4\n\t"
            "smladx %1, %2, %3, %4\n\t"
            "asr %0, %0, #15\n\t"
            "pkhbt %1, %0, %1, lsl #1"
            : "=&r"(real), "=r"(imaginary)
            : "r"(pair), "r"(twiddle), "r"(0x4000));
    return imaginary;
}
