/* Looks up rows in a table of integers or float16 values, and converts them to floats. It returns false at an index
 * that is out of range. */
#include "portable/core/weights.h"

struct $kernel {
    int32_t picks, rows, depth;
    int32_t row_mask; /* 0 if one scale serves all rows */
    const float *scales;
};

MCUCC_KERNEL bool $kernel(const struct $kernel *restrict p, const void *table, const $Index *indices,
                          mcucc_f32 *output) {
    for (int32_t pick = 0; pick < p->picks; pick++) {
        const int64_t index = indices[pick];
        if ((index < 0) || (index >= p->rows)) return false;
        const float scale = p->scales[index & p->row_mask];
        for (int32_t i = (int32_t)index * p->depth, end = i + p->depth; i < end; i++) {
            *output++ = (float)mcucc_stored_$stored(table, i) * scale;
        }
    }
    return true;
}
