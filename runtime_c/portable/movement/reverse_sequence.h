/* Reverses the first steps of each sequence. It returns false at a length that is out of range. */
#include "portable/core/walk.h"

struct $kernel {
    int32_t runs, run, steps, step_stride;
    const int32_t *batch_walk, *step_walk; /* to the sequence and the step that a run belongs to */
};

MCUCC_KERNEL bool $kernel(const struct $kernel *restrict p, const $T *input, const $Index *lengths, $T *output) {
    for (int32_t run = 0; run < p->runs; run++) {
        const int64_t length = lengths[mcucc_walk(p->batch_walk, run)];
        const int32_t step = mcucc_walk(p->step_walk, run);
        if ((length < 0) || (length > p->steps)) return false;
        const $T *mirrored = input + ((step < length) ? (int32_t)length - 1 - 2 * step : 0) * p->step_stride;
        for (int32_t i = 0; i < p->run; i++) *output++ = mirrored[i];
        input += p->run;
    }
    return true;
}
