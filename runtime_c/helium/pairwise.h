/* ADD or MUL of int8 tensors. The right one repeats after `period` elements. */
#include "portable/core/common.h"

struct $kernel {
    int32_t period, zero_point, low, high;
    int32_t factor; /* an operand becomes value * factor + offset; MUL leaves the right one's factor out */
    int32_t left_multiplier, right_multiplier;
    int32_t left_offset, left_shift, left_fix; /* a fix is 1 before a shift to the right, and else 0 */
    int32_t right_offset, right_shift, right_fix;
    int32_t multiplier, shift, fix;
};

void $kernel(const struct $kernel *p, const mcucc_s8 *left, const mcucc_s8 *right, mcucc_s8 *output, int32_t elements);
