/* Adds up frames of `size` samples that start `step` apart. `tail` has the sums that later frames still add to. */
#include "portable/core/common.h"

struct $kernel {
    int32_t lines, frames, size, step;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const $T *input, $T *output, $T *tail) {
    const int32_t size = p->size;
    const int32_t step = p->step;
    const int32_t kept = size - step;
    for (int32_t line = 0; line < p->lines; line++) {
        for (int32_t frame = 0; frame < p->frames; frame++) {
            for (int32_t i = 0; i < size; i++) {
                const $T a = *input++;
                const $T b = (i < kept) ? tail[i] : 0;
                *((i < step) ? output++ : tail + (i - step)) = $sum;
            }
        }
        tail += kept;
    }
}
