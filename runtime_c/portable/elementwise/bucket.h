/* BUCKETIZE, by binary search. */
#include "portable/core/common.h"

/* How many of the sorted boundaries are not above x. */
static inline int32_t mcucc_bucket(const float *boundaries, int32_t count, float x) {
    int32_t low = 0;
    while (low < count) {
        const int32_t middle = (low + count) / 2;
        if (MCUCC_COMPARE(x, <, boundaries[middle])) {
            count = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}
