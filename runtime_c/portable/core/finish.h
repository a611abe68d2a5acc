/* Turns the first `count` of a block's $lanes sums into outputs, from `channel` on. */
#include "portable/core/unroll.h"

/* A function of its own, in which the parameters find room in registers. */
MCUCC_KERNEL void mcucc_finish_all_$variant(const struct $arithmetic *p, const $Sum *totals, const void *bias,
                                            int32_t channel, int32_t end, $Out *output) {
    const struct $arithmetic arithmetic = *p; /* which no store to the output can change */
    do *output++ = mcucc_finish_$math(&arithmetic, *totals++, bias, channel);
    while (++channel != end);
}

MCUCC_INLINE void $kernel(const struct $arithmetic *p, const $Sum *sums, const void *bias, int32_t channel,
                          int32_t count, $Out *output) {
    $Sum totals[$lanes]; /* so that `sums` itself never needs an address */
    MCUCC_UNROLL
    for (int32_t lane = 0; lane < $lanes; lane++) totals[lane] = sums[lane];
    if ($lanes == 1)
        *output = mcucc_finish_$math(p, *totals, bias, channel);
    else
        mcucc_finish_all_$variant(p, totals, bias, channel, channel + mcucc_min(count, $lanes), output);
}
