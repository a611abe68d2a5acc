/* Reduces any set of axes. Each output combines `lines` runs of `run` values, in the order in which they are stored. */
#include "portable/core/unroll.h"
#include "portable/core/walk.h"

struct $kernel {
    int32_t lines, run, step;
    const int32_t *output_walk, *line_walk;
    $fields
};

MCUCC_KERNEL void $kernel(const struct $kernel *restrict p, const $T *input, $Out *output, int32_t count) {
    for (int32_t index = 0; index < count; index++) {
        const $T *origin = input + mcucc_walk(p->output_walk, index);
        $Sum total = $start;
        for (int32_t line = 0; line < ($has_lines ? p->lines : 1); line++) {
            const $T *values = origin + ($has_lines ? mcucc_walk(p->line_walk, line) : 0);
            int32_t i = 0;
            while ($unrolled && (i < (p->run & ~3))) {
                MCUCC_UNROLL
                for (int32_t left = 4; left > 0; left--, i++) {
                    const $T value = values[i * p->step];
                    total = ($Sum)($combine);
                }
            }
            for (; i < p->run; i++) {
                const $T value = values[i * p->step];
                total = ($Sum)($combine);
            }
        }
        output[index] = ($Out)($result);
    }
}
