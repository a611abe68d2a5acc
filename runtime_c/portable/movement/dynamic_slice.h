/* A slice whose size is fixed and whose start is not. It returns false if the slice is not inside the input. */
#include "portable/core/walk.h"

struct $kernel {
    int32_t origin, runs, run, rank;
    bool wraps;                      /* a negative start counts from the end */
    const int32_t *limits, *strides; /* of the start along each axis; a limit of -1 ignores it */
    const int32_t *walk;             /* to each run of the slice */
};

MCUCC_KERNEL bool $kernel(const struct $kernel *restrict p, const $T *input, const $Index *starts, $T *output) {
    int32_t origin = p->origin;
    for (int32_t axis = 0; axis < p->rank; axis++) {
        int64_t start = starts[axis];
        if (p->limits[axis] < 0) continue;
        if (p->wraps && (start < 0)) start += p->limits[axis] + 1;
        if ((start < 0) || (start > p->limits[axis])) return false;
        origin += (int32_t)start * p->strides[axis];
    }
    for (int32_t run = 0; run < p->runs; run++) {
        for (const $T *next = input + origin + mcucc_walk(p->walk, run), *end = next + p->run; next != end;) {
            *output++ = *next++;
        }
    }
    return true;
}
