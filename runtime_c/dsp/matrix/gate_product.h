/* The product of a vector with each gate's matrix, in an int8 recurrent layer. It stands in for the portable one. */
#include "arm/offsets.h"
#include "dsp/widen.h"

struct $kernel__gate {
    struct mcucc_dsp_matrix matrix; /* its divisor is negated, or 0 if there is no right shift */
    int32_t left_shift;
};

/* vector_product.S reads these fields by their offsets. */
MCUCC_ASSERT_OFFSET($kernel__gate, matrix, 0);
MCUCC_ASSERT_OFFSET($kernel__gate, left_shift, 28);

struct $kernel {
    int32_t count, stride, depth;
    struct $kernel__gate gates[4];
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const int8_t *input, mcucc_s16 *output, void *work) {
    (void)mcucc_dsp_widen_any(input, p->depth, work, 1);
    for (int32_t gate = 0; gate < p->count; gate++) $product(&p->gates[gate].matrix, work, output + gate * p->stride);
}
