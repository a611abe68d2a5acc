/* A fully connected layer on one vector. */
#include "dsp/activation.h"
#include "dsp/widen.h"

struct $kernel {
    struct mcucc_dsp_matrix matrix;
    int32_t depth, units;
    struct mcucc_dsp_activation activation;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const int8_t *input, mcucc_u32 *widened, int8_t *output) {
    if ($widened) (void)mcucc_dsp_widen_any(input, p->depth, widened, 1);
    $product(&p->matrix, $widened ? (const void *)widened : input, output);
    mcucc_dsp_activate(&p->activation, output, p->units);
}
