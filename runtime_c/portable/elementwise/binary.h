/* Applies a function to each pair of elements, with broadcasting. The output is computed in runs of consecutive
 * elements. It returns false if it would divide by zero. */
#include "portable/core/unroll.h"
#include "portable/core/walk.h"

struct $kernel {
    int32_t run, a_step, b_step;    /* along a run, each operand moves on by one element or stays */
    const int32_t *a_walk, *b_walk; /* to the start of each run */
    $fields
};

MCUCC_INLINE $Out mcucc_combine_$variant(const struct $kernel *p, $A a, $B b) {
    (void)p;
    return ($Out)($code);
}

MCUCC_KERNEL bool $kernel(const struct $kernel *restrict p, const $A *left, const $B *right, $Out *output,
                          int32_t count) {
    for (int32_t run = 0; count > 0; run++) {
        const $A *next_a = left + mcucc_walk(p->a_walk, run);
        const $B *next_b = right + mcucc_walk(p->b_walk, run);
        const $A first_a = *next_a;
        const $B first_b = *next_b;
        const int32_t length = mcucc_min(count, p->run);
        const $Out *const end = output + length;
        for (int32_t fours = $unrolled ? length >> 2 : 0; fours != 0; fours--) {
            $A a[4];
            $B b[4];
            MCUCC_UNROLL
            for (int32_t i = 0; i < 4; i++) {
                a[i] = $a_stays ? first_a : next_a[i];
                b[i] = $b_stays ? first_b : next_b[i];
            }
            MCUCC_UNROLL
            for (int32_t i = 0; i < 4; i++) output[i] = mcucc_combine_$variant(p, a[i], b[i]);
            next_a += 4 * $a_step;
            next_b += 4 * $b_step;
            output += 4;
        }
        for (; output != end; next_a += $a_step) {
            const $A a = $a_stays ? first_a : *next_a;
            const $B b = $b_stays ? first_b : *next_b;
            if ($fails) return false;
            *output++ = mcucc_combine_$variant(p, a, b);
            next_b += $b_step;
        }
        count -= p->run;
    }
    return true;
}
