/* ADD as a * left + b * right + offset in fixed point, which mcucc has compared with TFLM's result for all 65,536
 * pairs. */
#include "dsp/simd.h"

struct $kernel {
    int32_t left, right; /* the factors, with 29 bits of fraction */
    int32_t offset;
};

/* `a` and `b` hold 256 times the operands, in the halves that `half` picks. */
#define MCUCC_DSP_LINEAR(half, a, b, result)                                                                           \
    do {                                                                                                               \
        int32_t sum;                                                                                                   \
        __asm__("smlaw" half " %0, %1, %2, %3\n\tsmlaw" half " %0, %4, %5, %0\n\tssat %0, #8, %0, asr #21"             \
                : "=&r"(sum)                                                                                           \
                : "r"(p->left), "r"(a), "r"(p->offset), "r"(p->right), "r"(b)                                          \
                : "cc");                                                                                               \
        result = (int8_t)sum;                                                                                          \
    } while (0)

MCUCC_INLINE void $kernel(const struct $kernel *p, uint32_t a, uint32_t b, int8_t *output, bool all_four) {
    const uint32_t even_a = a << 8 & 0xFF00FF00u;
    const uint32_t even_b = b << 8 & 0xFF00FF00u;
    MCUCC_DSP_LINEAR("b", even_a, even_b, output[0]);
    if (!all_four) return;
    MCUCC_DSP_LINEAR("t", even_a, even_b, output[2]);
    MCUCC_DSP_LINEAR("b", a & 0xFF00FF00u, b & 0xFF00FF00u, output[1]);
    MCUCC_DSP_LINEAR("t", a & 0xFF00FF00u, b & 0xFF00FF00u, output[3]);
}

#undef MCUCC_DSP_LINEAR
