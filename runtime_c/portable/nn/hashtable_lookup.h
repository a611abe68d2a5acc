/* Finds each wanted key among the sorted keys, and copies its row. A key that is missing gives a row of zeros. */
#include "portable/core/common.h"

struct $kernel {
    int32_t count, keys, bytes;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_s32 *wanted, const mcucc_s32 *keys, const mcucc_u8 *rows,
                          mcucc_u8 *output, mcucc_u8 *hits) {
    const int32_t bytes = p->bytes;
    for (int32_t i = 0; i < p->count; i++) {
        int32_t low = 0;
        int32_t high = p->keys;
        int32_t row = 0;
        while (low < high) {
            row = (low + high) >> 1;
            if (keys[row] == wanted[i]) break;
            if (keys[row] < wanted[i]) {
                low = row + 1;
            } else {
                high = row;
            }
        }
        hits[i] = low < high;
        for (int32_t j = 0; j < bytes; j++) *output++ = (low < high) ? rows[row * bytes + j] : 0;
    }
}
