/* Reduces any set of axes. Each output combines `lines` runs of `run` values, in the order in which they are stored. */
#include "portable/core/unroll.h"
#include "portable/core/walk.h"

struct $kernel {
    int32_t lines, run, step;
    const int32_t *output_walk, *line_walk;
    $fields
};

MCUCC_INLINE $Sum mcucc_take_$variant(const struct $kernel *p, $Sum total, const $T *values, int32_t line, int32_t i) {
    const $T value = values[i * p->step];
    (void)line;
    return ($Sum)($combine);
}

MCUCC_KERNEL void $kernel(const struct $kernel *restrict p, const $T *input, $Out *output, int32_t count) {
    for (int32_t index = 0; index < count; index++) {
        const $T *origin = input + mcucc_walk(p->output_walk, index);
        $Sum total = $start;
        for (int32_t line = 0; line < ($has_lines ? p->lines : 1); line++) {
            const $T *values = origin + ($has_lines ? mcucc_walk(p->line_walk, line) : 0);
            const int32_t in_fours = $unrolled ? p->run & ~3 : 0;
            for (int32_t first = 0; first != in_fours; first += 4) {
                MCUCC_UNROLL
                for (int32_t k = 0; k < 4; k++) total = mcucc_take_$variant(p, total, values, line, first + k);
            }
            for (int32_t i = in_fours; i < p->run; i++) total = mcucc_take_$variant(p, total, values, line, i);
        }
        output[index] = ($Out)($result);
    }
}
