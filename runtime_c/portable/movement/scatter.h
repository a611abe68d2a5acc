/* Fills the output with one value, and combines slices into it. It returns false at an index that is out of range. */
#include "portable/core/index.h"

struct $kernel {
    int32_t size, picks, slice;
    int32_t update_step; /* 0 if one value serves for all */
    bool skips_negative;
    struct mcucc_bounds bounds;
};

MCUCC_KERNEL bool $kernel(const struct $kernel *restrict p, const $Index *indices, const $T *updates, const $T *filler,
                          $T *output) {
    for (int32_t i = 0; i < p->size; i++) output[i] = *filler;
    for (int32_t pick = 0; pick < p->picks; pick++) {
        const $Index *index = indices + pick * p->bounds.rank;
        const int64_t first = index[0];
        if (p->skips_negative && (first < 0)) continue;
        int32_t position = 0;
        for (int32_t axis = 0; axis < p->bounds.rank; axis++) {
            if (!mcucc_descend(&p->bounds, axis, index[axis], &position)) return false;
        }
        $T *slice = output + position * p->slice;
        for (int32_t i = 0; i < p->slice; i++) {
            const $T a = slice[i];
            const $T b = updates[(pick * p->slice + i) * p->update_step];
            (void)a;
            slice[i] = ($T)($code);
        }
    }
    return true;
}
