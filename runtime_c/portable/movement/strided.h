/* Copies one strided view to another. The views are cut into blocks, each of `lines` runs of `run` elements. In the
 * target, the elements of a run are consecutive. */
#include "portable/core/copy_run.h"
#include "portable/core/walk.h"

struct $kernel {
    int32_t lines, run;
    int32_t from_start, from_line, from_step;
    int32_t to_start, to_line;
    const int32_t *from_walk, *to_walk; /* to the start of each block */
};

/* Takes up to four elements that are `step` apart. */
MCUCC_INLINE void mcucc_collect_$variant(const $T *source, int32_t step, $T *target, int32_t count) {
    uint32_t values[4];
    MCUCC_UNROLL
    for (int32_t i = 0; i < count; i++) values[i] = source[i * step];
    MCUCC_UNROLL
    for (int32_t i = 0; i < count; i++) target[i] = ($T)values[i];
}

MCUCC_KERNEL void $kernel(const struct $kernel *restrict p, const $T *source, $T *target, int32_t blocks) {
    const int32_t step = p->from_step;
    for (int32_t block = 0; block < blocks; block++) {
        int32_t from = p->from_start + mcucc_walk(p->from_walk, block);
        int32_t to = p->to_start + mcucc_walk(p->to_walk, block);
        for (int32_t line = p->lines; line > 0; line--) {
            $T *next = target + to;
            if ($short_run != 0) {
                mcucc_collect_$variant(source + from, step, next, $short_run);
            } else if ($is_contiguous) {
                mcucc_copy_run(source + from, next, p->run * (int32_t)sizeof *next, sizeof *next);
            } else {
                int32_t i = from;
                for (const $T *const end = next + (p->run & ~3); next != end; i += 4 * step) {
                    mcucc_collect_$variant(source + i, step, next, 4);
                    next += 4;
                }
                for (const $T *const end = next + (p->run & 3); next != end; i += step) *next++ = source[i];
            }
            from += p->from_line;
            to += p->to_line;
        }
    }
}
