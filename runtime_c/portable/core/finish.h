/* The last stage of convolutions and matrix products. It adds the bias to the sums of up to $lanes output channels,
 * scales and clamps them, and stores the first `count`. The first sum belongs to `channel`. */
#include "portable/core/unroll.h"

/* This is a separate function so that it has enough registers to hold the scaling parameters. */
MCUCC_KERNEL void mcucc_finish_all_$variant(const struct $arithmetic *p, const $Sum *totals, const void *bias,
                                            int32_t channel, int32_t end, $Out *output) {
    const struct $arithmetic arithmetic = *p; /* a copy, which need not be reloaded after each store */
    do {
        *output++ = mcucc_finish_$math(&arithmetic, *totals++, bias, channel);
    } while (++channel != end);
}

MCUCC_INLINE void $kernel(const struct $arithmetic *p, const $Sum *sums, const void *bias, int32_t channel,
                          int32_t count, $Out *output) {
    $Sum totals[$lanes]; /* a copy, so that `sums` can stay in registers */
    MCUCC_UNROLL
    for (int32_t lane = 0; lane < $lanes; lane++) totals[lane] = sums[lane];
    if ($lanes == 1) {
        *output = mcucc_finish_$math(p, *totals, bias, channel);
    } else {
        mcucc_finish_all_$variant(p, totals, bias, channel, channel + mcucc_min(count, $lanes), output);
    }
}
