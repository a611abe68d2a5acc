/* The inner loop of convolutions and matrix products. It multiplies `length` consecutive inputs by the weights of
 * $lanes output channels, and adds the products to `sums`. The channels' weights are interleaved, from index `at` on.
 * */
#include "portable/core/unroll.h"

MCUCC_INLINE void $kernel(const struct $arithmetic *p, $Sum *sums, const $T *input, const void *weights, int32_t at,
                          int32_t length) {
    const $T *end = input + length;
    do {
        MCUCC_UNROLL
        for (int32_t lane = 0; lane < $lanes; lane++) {
            sums[lane] +=
                ($Sum)(mcucc_centre_$math(p, input[lane * $spread]) * mcucc_weight_$math(p, weights, at + lane));
        }
        at += $lanes;
    } while (!$spread && ++input != end);
}
