/* The product of a vector with each gate's matrix, in an int8 recurrent layer. It stands in for the portable one. */
#include "arm/offsets.h"

struct $kernel {
    /* For each gate: a left shift, a multiplier, a shift of 0 or less, and 1 if that is less. Then for each four of
     * its rows: their biases, and 16 weights of each in turn. */
    const void *packed;
    int32_t count, blocks, depth;
};

/* gate_product.S reads these fields by their offsets. */
MCUCC_ASSERT_OFFSET($kernel, packed, 0);
MCUCC_ASSERT_OFFSET($kernel, count, 4);
MCUCC_ASSERT_OFFSET($kernel, blocks, 8);
MCUCC_ASSERT_OFFSET($kernel, depth, 12);

void $kernel(const struct $kernel *p, const int8_t *input, mcucc_s16 *output, void *work);
