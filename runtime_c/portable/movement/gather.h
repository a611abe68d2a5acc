/* Copies the slices that indices select. It returns false at an index that is out of range. */
#include "portable/core/copy_run.h"
#include "portable/core/index.h"

struct $kernel {
    int32_t blocks, block; /* the number of blocks in the input, and the elements in each */
    int32_t batch;         /* the number of consecutive blocks that use the same indices */
    int32_t picks, slice;  /* how many slices are taken from a block, and their size */
    struct mcucc_bounds bounds;
};

MCUCC_KERNEL bool $kernel(const struct $kernel *restrict p, const $T *input, const $Index *indices, $T *output) {
    for (int32_t block = 0, left = p->batch; block < p->blocks; block++) {
        const $Index *index = indices;
        for (int32_t pick = 0; pick < p->picks; pick++) {
            int32_t position = 0;
            for (int32_t axis = 0; axis < p->bounds.rank; axis++) {
                if (!mcucc_descend(&p->bounds, axis, *index++, &position)) return false;
            }
            const $T *slice = input + position * p->slice;
            if (p->slice == 1) {
                *output = *slice;
            } else {
                mcucc_copy_run(slice, output, p->slice * (int32_t)sizeof *output, sizeof *output);
            }
            output += p->slice;
        }
        if (--left == 0) {
            indices = index;
            left = p->batch;
        }
        input += p->block;
    }
    return true;
}
