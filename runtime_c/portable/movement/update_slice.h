/* Copies a tensor, with a block of it replaced. A start that would put the block outside is moved in. */
#include "portable/core/copy.h"
#include "portable/core/walk.h"

struct $kernel {
    int32_t size, runs, run, rank;
    const int32_t *limits, *strides; /* of the start along each axis */
    const int32_t *walk;             /* to each run of the block */
};

MCUCC_KERNEL void $kernel(const struct $kernel *restrict p, const $T *input, const $T *update, const $Index *starts,
                          $T *output) {
    if (output != input) mcucc_copy(input, output, p->size * (int32_t)sizeof *output);
    for (int32_t axis = 0; axis < p->rank; axis++) {
        const int64_t start = starts[axis];
        output += ((start < 0) ? 0 : (start > p->limits[axis]) ? p->limits[axis] : (int32_t)start) * p->strides[axis];
    }
    for (int32_t run = 0; run < p->runs; run++) {
        mcucc_copy_run(update, output + mcucc_walk(p->walk, run), p->run * (int32_t)sizeof *output, sizeof *output);
        update += p->run;
    }
}
