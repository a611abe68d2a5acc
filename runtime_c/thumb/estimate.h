/* ADD or MUL of int8 values by an estimate in fixed point that is never too low. If its fraction is above the most that
   it can be too high, its whole part is TFLM's result less `low`. */
#include "arm/offsets.h"

struct $kernel {
    int32_t terms[3]; /* for ADD, each operand's factor; for MUL, their zero points and the product's factor */
    int32_t constant, low, span;
};

/* estimate.S reads these fields by their offsets. */
MCUCC_ASSERT_OFFSET($kernel, terms, 0);
MCUCC_ASSERT_OFFSET($kernel, constant, 12);
MCUCC_ASSERT_OFFSET($kernel, low, 16);
MCUCC_ASSERT_OFFSET($kernel, span, 20);

/* Goes from a negative index up to 0. Stops before an element whose estimate leaves doubt, and gives its index. */
int32_t $kernel(const struct $kernel *p, const mcucc_s8 *left, const mcucc_s8 *right, mcucc_s8 *output, int32_t index);
