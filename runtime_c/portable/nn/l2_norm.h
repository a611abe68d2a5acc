/* Scales each 8-bit vector to a length of 1, which is 128 at the output's scale. */
#include "portable/core/inverse_sqrt.h"

struct $kernel {
    int32_t depth, zero_point;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const $T *input, $T *output, int32_t vectors) {
    for (const int32_t depth = p->depth, zero = p->zero_point; vectors > 0; vectors--) {
        int32_t squares = 0;
        int32_t shift;
        for (int32_t i = 0; i < depth; i++) squares += (input[i] - zero) * (input[i] - zero);
        const int32_t multiplier = mcucc_inverse_sqrt(squares, &shift);
        for (int32_t i = 0; i < depth; i++) {
            output[i] =
                ($T)(mcucc_clamp(mcucc_requantize(input[i] - zero, multiplier, shift + 7), -128, 127) + $middle);
        }
        input += depth;
        output += depth;
    }
}
