/* portable/recurrent/product.h for int8. A gate's matrix has its left shift in place of a zero point, and a negative
 * divisor. */
#include "dsp/widen.h"

struct $kernel {
    int32_t count, stride, depth;
    struct mcucc_dsp_matrix gates[4];
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const int8_t *input, mcucc_s16 *output, void *work) {
    mcucc_dsp_widen_any(input, p->depth, work, 1);
    for (int32_t gate = 0; gate < p->count; gate++) $product(&p->gates[gate], work, output + gate * p->stride);
}
