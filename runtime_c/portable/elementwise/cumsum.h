/* Running sums along one axis. Each value is read before its place is written. */
#include "portable/core/common.h"

struct $kernel {
    int32_t outer, length, inner;
    int32_t first, step; /* they run backwards for a reversed sum */
    bool exclusive;
    $fields
};

MCUCC_KERNEL void $kernel(const struct $kernel *restrict p, const $T *input, $T *output) {
    for (int32_t block = 0; block < p->outer; block++) {
        for (int32_t lane = 0; lane < p->inner; lane++) {
            $Sum sum = 0;
            for (int32_t n = p->length, i = block * n * p->inner + lane + p->first; n > 0; n--) {
                const $Sum before = sum;
                sum += ($Sum)($term);
                const $Sum total = p->exclusive ? before : sum;
                output[i] = ($T)($result);
                i += p->step;
            }
        }
    }
}
