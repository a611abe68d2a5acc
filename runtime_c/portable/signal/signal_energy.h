/* The squared magnitudes of the bins from `start` to before `end`, and 0 for the others. */
#include "portable/core/unroll.h"

struct $kernel {
    int32_t bins, start, end;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_s16 *z, mcucc_u32 *output) {
    const int32_t bins = p->bins;
    const int32_t start = p->start;
    const int32_t end = p->end;
    for (int32_t i = 0; i < start; i++) output[i] = 0;
    MCUCC_UNROLL
    for (int32_t i = start; i < end; i++) {
        output[i] = (uint32_t)(z[2 * i] * z[2 * i]) + (uint32_t)(z[2 * i + 1] * z[2 * i + 1]);
    }
    for (int32_t i = mcucc_max(start, end); i < bins; i++) output[i] = 0;
}
