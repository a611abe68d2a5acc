/* ADD or MUL of int8 tensors. The right one repeats after `period` elements. */
#include "arm/offsets.h"

struct $kernel {
    int32_t period, zero_point, low, high;
    int32_t factor; /* an operand becomes value * factor + offset; MUL leaves the right one's factor out */
    int32_t left_multiplier, right_multiplier;
    int32_t left_offset, left_shift, left_fix; /* a fix is 1 before a shift to the right, and else 0 */
    int32_t right_offset, right_shift, right_fix;
    int32_t multiplier, shift, fix;
};

/* pairwise.S reads these fields by their offsets. */
MCUCC_ASSERT_OFFSET($kernel, period, 0);
MCUCC_ASSERT_OFFSET($kernel, zero_point, 4);
MCUCC_ASSERT_OFFSET($kernel, low, 8);
MCUCC_ASSERT_OFFSET($kernel, high, 12);
MCUCC_ASSERT_OFFSET($kernel, factor, 16);
MCUCC_ASSERT_OFFSET($kernel, left_multiplier, 20);
MCUCC_ASSERT_OFFSET($kernel, right_multiplier, 24);
MCUCC_ASSERT_OFFSET($kernel, left_offset, 28);
MCUCC_ASSERT_OFFSET($kernel, left_shift, 32);
MCUCC_ASSERT_OFFSET($kernel, left_fix, 36);
MCUCC_ASSERT_OFFSET($kernel, right_offset, 40);
MCUCC_ASSERT_OFFSET($kernel, right_shift, 44);
MCUCC_ASSERT_OFFSET($kernel, right_fix, 48);
MCUCC_ASSERT_OFFSET($kernel, multiplier, 52);
MCUCC_ASSERT_OFFSET($kernel, shift, 56);
MCUCC_ASSERT_OFFSET($kernel, fix, 60);

void $kernel(const struct $kernel *p, const mcucc_s8 *left, const mcucc_s8 *right, mcucc_s8 *output, int32_t elements);
