/* Takes each element from one of two tensors, with broadcasting. */
#include "portable/core/walk.h"

struct $kernel {
    int32_t run, a_step, b_step, c_step;     /* along a run, each operand moves on by one element or stays */
    const int32_t *a_walk, *b_walk, *c_walk; /* to the start of each run */
};

MCUCC_KERNEL void $kernel(const struct $kernel *restrict p, const mcucc_u8 *condition, const $T *chosen,
                          const $T *otherwise, $T *output, int32_t count) {
    for (int32_t run = 0; count > 0; run++) {
        const mcucc_u8 *a = condition + mcucc_walk(p->a_walk, run);
        const $T *b = chosen + mcucc_walk(p->b_walk, run);
        const $T *c = otherwise + mcucc_walk(p->c_walk, run);
        const $T *end = output + mcucc_min(count, p->run);
        for (; output != end; a += p->a_step) {
            *output++ = *a ? *b : *c;
            b += p->b_step;
            c += p->c_step;
        }
        count -= p->run;
    }
}
