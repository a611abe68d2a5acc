/* An operator on two int8 tensors, four elements at a time. An element of the right one serves `run` of the left. */
#include "dsp/activation.h"

struct $kernel {
    struct $operator operands;
    int32_t run;
    struct mcucc_dsp_activation activation;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const int8_t *left, const int8_t *right, int8_t *output,
                          int32_t elements) {
    const struct $operator operands = p->operands; /* a copy, which the stores below cannot alias */
    const int32_t run = p->run;
    for (int8_t *next = output; next != output + elements; right++) {
        const uint32_t held = (uint8_t)*right * 0x01010101u;
        for (const int8_t *end = next + (run & ~3); next != end; left += 4) {
            $operator(&operands, mcucc_dsp_load(left), held, next, true);
            next += 4;
        }
        for (int32_t rest = run & 3; rest; rest--) $operator(&operands, (uint8_t)*left++, held, next++, false);
    }
    mcucc_dsp_activate(&p->activation, output, elements);
}
