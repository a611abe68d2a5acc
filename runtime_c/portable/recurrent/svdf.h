/* The SVDF layer. It extracts features from the input and appends each to its own history. Each output is the sum of
 * `rank` histories, each weighted by a filter over time. */
#include "portable/core/common.h"

struct $kernel {
    int32_t batches, depth, units, rank, memory;
    struct $extract extract;
    struct $arithmetic arithmetic;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const $In *input, const void *weights, const void *bias, $T *state,
                          $Out *output, $Gate *features) {
    const int32_t filters = p->units * p->rank;
    const int32_t memory = p->memory;
    for (int32_t batch = 0; batch < p->batches; batch++) {
        $extract(&p->extract, input, features, features + ((filters + 3) & ~3));
        for (int32_t unit = 0, filter = 0, at = 0; unit < p->units; unit++) {
            $Sum sum = 0;
            for (int32_t left = p->rank; left > 0; left--) {
                const $Gate feature = features[filter++];
                for (int32_t age = memory; age > 0; age--) {
                    const $T value = (age > 1) ? state[1] : ($T)($stored_feature);
                    *state++ = value;
                    sum += ($Sum)(mcucc_centre_$math(&p->arithmetic, value) *
                                  mcucc_weight_$math(&p->arithmetic, weights, at++));
                }
            }
            *output++ = $activation(mcucc_finish_$math(&p->arithmetic, sum, bias, unit));
        }
        input += p->depth;
    }
}
