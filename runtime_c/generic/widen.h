/* Joins `length` values of two pixels into words of a + b * 2^16, in a block where $pairs such pairs take turns.
 * The length is a multiple of $unit. */
#include "generic/registers.h"

MCUCC_INLINE void $kernel(mcucc_s32 *words, const mcucc_s8 *a, const mcucc_s8 *b, int32_t length) {
    const mcucc_s8 *end = a + length;
    for (;;) {
        MCUCC_UNROLL_BLOCK
        for (int32_t i = 0; i < $unit; i++) words[i * $pairs] = a[i] + b[i] * 65536;
        a += $unit;
        if (a == end) return;
        b += $unit;
        words += $unit * $pairs;
    }
}
