/* Reports a word once, when the sum of its latest scores reaches a threshold. Otherwise it gives -1. */
#include "portable/core/common.h"

struct $kernel {
    int32_t classes, runs, pause;
    $Sum least;
    const int8_t *is_word;
};

/* `history` has a ring of scores for each class. `counters` has the ring's oldest slot, the runs that are left of the
 * pause, and 1 + the class that was last reported, for as long as it stays above the threshold. */
MCUCC_KERNEL void $kernel(const struct $kernel *p, const $T *scores, mcucc_s32 *word, $T *history,
                          mcucc_s32 *counters) {
    int32_t best = -1;
    $Sum greatest = p->least;
    for (int32_t index = 0; index < p->classes; index++) {
        $T *ring = history + (index * p->runs);
        $Sum sum = 0;
        ring[counters[0]] = scores[index];
        for (int32_t run = 0; run < p->runs; run++) sum += ring[run];
        if ((p->is_word[index] != 0) && ((best < 0) ? (sum >= greatest) : (sum > greatest))) {
            best = index;
            greatest = sum;
        }
    }
    counters[0] = ((counters[0] + 1) < p->runs) ? (counters[0] + 1) : 0;
    *word = -1;
    if (best < 0) counters[2] = 0;
    if (counters[1] > 0) {
        counters[1]--;
    } else if ((best >= 0) && (counters[2] != (best + 1))) {
        *word = best;
        counters[1] = p->pause;
        counters[2] = best + 1;
    }
}
