/* Applies a function to each pair of elements, with broadcasting. The output is computed in runs of consecutive
 * elements. It returns false if it would divide by zero. */
#include "portable/core/walk.h"

struct $kernel {
    int32_t run, a_step, b_step;    /* along a run, each operand moves on by one element or stays */
    const int32_t *a_walk, *b_walk; /* to the start of each run */
    $fields
};

MCUCC_KERNEL bool $kernel(const struct $kernel *restrict p, const $A *left, const $B *right, $Out *output,
                          int32_t count) {
    for (int32_t run = 0; count > 0; run++) {
        const $A *next_a = left + mcucc_walk(p->a_walk, run);
        const $B *next_b = right + mcucc_walk(p->b_walk, run);
        const $Out *end = output + mcucc_min(count, p->run);
        for (; output != end; next_a += p->a_step) {
            const $A a = *next_a;
            const $B b = *next_b;
            if ($fails) return false;
            *output++ = ($Out)($code);
            next_b += p->b_step;
        }
        count -= p->run;
    }
    return true;
}
