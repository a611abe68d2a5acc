/* Copies a tensor, with a block of it replaced. A start that would put the block outside is moved in. */
#include "portable/core/walk.h"

struct $kernel {
    int32_t size, runs, run, rank;
    const int32_t *limits, *strides; /* of the start along each axis */
    const int32_t *walk;             /* to each run of the block */
};

MCUCC_KERNEL void $kernel(const struct $kernel *restrict p, const $T *input, const $T *update, const $Index *starts,
                          $T *output) {
    if (output != input) {
        for (int32_t i = 0; i < p->size; i++) output[i] = input[i];
    }
    for (int32_t axis = 0; axis < p->rank; axis++) {
        const int64_t start = starts[axis];
        output += ((start < 0) ? 0 : (start > p->limits[axis]) ? p->limits[axis] : (int32_t)start) * p->strides[axis];
    }
    for (int32_t run = 0; run < p->runs; run++) {
        for ($T *next = output + mcucc_walk(p->walk, run), *end = next + p->run; next != end;) *next++ = *update++;
    }
}
