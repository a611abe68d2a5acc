/* An operator on two int8 tensors, four elements at a time. The right one repeats after `period` elements. */
#include "dsp/activation.h"

struct $kernel {
    struct $operator operands;
    int32_t period;
    struct mcucc_dsp_activation activation;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const int8_t *left, const int8_t *right, int8_t *output,
                          int32_t elements) {
    const struct $operator operands = p->operands; /* a copy, which the stores below cannot alias */
    const int32_t period = mcucc_min(p->period, elements);
    for (int8_t *next = output; next != output + elements; right -= period) {
        for (const int8_t *end = next + (period & ~3); next != end; left += 4) {
            $operator(&operands, mcucc_dsp_load(left), mcucc_dsp_load(right), next, true);
            right += 4;
            next += 4;
        }
        for (int32_t rest = period & 3; rest; rest--) {
            $operator(&operands, (uint8_t)*left++, (uint8_t)*right++, next++, false);
        }
    }
    mcucc_dsp_activate(&p->activation, output, elements);
}
