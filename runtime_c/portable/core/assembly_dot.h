/* The dot product of dot.h, computed by an assembly function. That function multiplies consecutive inputs by the
 * weights of eight output channels, and gives eight 32-bit sums. */
#include "portable/core/unroll.h"

MCUCC_INLINE void $kernel(const struct $arithmetic *p, $Sum *sums, const $T *input, const void *weights, int32_t at,
                          int32_t length) {
    /* Any sum of up to 511 products of an int16 and an int8 fits in 32 bits. */
    const int32_t longest = sizeof *sums > 4 ? 511 : length;
    for (int32_t done = 0; done < length; done += longest) {
        $Part parts[8];
        $run(parts, input + done, (const $Weight *)weights + at + 8 * done, mcucc_min(length - done, longest),
             (int32_t)mcucc_centre_$math(p, 0));
        MCUCC_UNROLL
        for (int32_t lane = 0; lane < 8; lane++) sums[lane] += parts[lane];
    }
}
