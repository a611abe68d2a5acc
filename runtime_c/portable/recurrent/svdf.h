/* The SVDF layer. It extracts features from the input and appends each to its own history. Each output is the sum of
 * `rank` histories, each weighted by a filter over time. */
#include "portable/core/unroll.h"

struct $kernel {
    int32_t batches, depth, units;
    struct $extract extract;
    struct $arithmetic arithmetic;
};

MCUCC_INLINE $Sum $kernel__term(const struct $arithmetic *p, $T value, const void *weights, int32_t at) {
    return ($Sum)(mcucc_centre_$math(p, value) * mcucc_weight_$math(p, weights, at));
}

MCUCC_KERNEL void $kernel(const struct $kernel *p, const $In *input, const void *weights, const void *bias, $T *state,
                          $Out *output, $Gate *features) {
    const int32_t units = p->units;
    const int32_t filters = units * $rank;
    struct $arithmetic arithmetic = p->arithmetic; /* a copy, which need not be reloaded after each store */
    arithmetic.channel_mask = 0;                   /* all units have the same scale */
#if $is_integer
    const int32_t multiplier = arithmetic.multipliers[0];
    const int8_t shift = arithmetic.shifts[0];
    arithmetic.multipliers = &multiplier;
    arithmetic.shifts = &shift;
#endif
    for (int32_t batch = 0; batch < p->batches; batch++) {
        $extract(&p->extract, input, features, features + ((filters + 3) & ~3));
        for (int32_t unit = 0, filter = 0, at = 0; unit < units; unit++) {
            $Sum sum = 0;
            for (int32_t left = $rank; left > 0; left--) {
                MCUCC_UNROLL
                for (int32_t age = 0; age < $memory - 1; age++) {
                    state[age] = state[age + 1];
                    sum += $kernel__term(&arithmetic, state[age], weights, at + age);
                }
                const $Gate feature = features[filter++];
                state += $memory;
                at += $memory;
                state[-1] = ($T)($stored_feature);
                sum += $kernel__term(&arithmetic, state[-1], weights, at - 1);
            }
            *output++ = $activation(mcucc_finish_$math(&arithmetic, sum, bias, unit));
        }
        input += p->depth;
    }
}
