/* The squared magnitudes of the bins from `start` to before `end`, and 0 for the others. */
#include "portable/core/common.h"

struct $kernel {
    int32_t bins, start, end;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_s16 *z, mcucc_u32 *output) {
    const int32_t bins = p->bins;
    const int32_t start = p->start;
    const int32_t end = p->end;
    for (int32_t i = 0; i < bins; i++) {
        output[i] = (i >= start) && (i < end) ? (uint32_t)(z[0] * z[0]) + (uint32_t)(z[1] * z[1]) : 0;
        z += 2;
    }
}
