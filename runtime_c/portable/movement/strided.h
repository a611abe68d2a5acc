/* Copies one strided view to another. The views are cut into blocks, each of `lines` runs of `run` elements. In the
 * target, the elements of a run are consecutive. */
#include "portable/core/walk.h"

struct $kernel {
    int32_t lines, run;
    int32_t from_start, from_line, from_step;
    int32_t to_start, to_line;
    const int32_t *from_walk, *to_walk; /* to the start of each block */
};

MCUCC_KERNEL void $kernel(const struct $kernel *restrict p, const $T *source, $T *target, int32_t blocks) {
    for (int32_t block = 0; block < blocks; block++) {
        int32_t from = p->from_start + mcucc_walk(p->from_walk, block);
        int32_t to = p->to_start + mcucc_walk(p->to_walk, block);
        for (int32_t line = p->lines; line > 0; line--) {
            $T *next = target + to;
            $T *end = next + p->run;
            for (int32_t i = from; next != end; i += p->from_step) *next++ = source[i];
            from += p->from_line;
            to += p->to_line;
        }
    }
}
