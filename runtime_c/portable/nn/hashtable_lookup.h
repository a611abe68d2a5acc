/* The row of each wanted key, or zeros. The keys are sorted. */
#include "portable/core/common.h"

struct $kernel {
    int32_t count, keys, bytes;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_s32 *wanted, const mcucc_s32 *keys, const mcucc_u8 *rows,
                          mcucc_u8 *output, mcucc_u8 *hits) {
    const int32_t bytes = p->bytes;
    for (int32_t i = 0; i < p->count; i++) {
        int32_t low = 0, high = p->keys, row = 0;
        while (low < high && keys[row = (low + high) >> 1] != wanted[i]) {
            if (keys[row] < wanted[i])
                low = row + 1;
            else
                high = row;
        }
        hits[i] = low < high;
        for (int32_t j = 0; j < bytes; j++) *output++ = low < high ? rows[row * bytes + j] : 0;
    }
}
