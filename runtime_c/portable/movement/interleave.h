/* Concatenates tensors along an inner axis. Each output pixel takes a run of consecutive elements from each input in
 * turn. */
#include "portable/core/copy_run.h"

struct $kernel {
    int32_t runs[$parts];
};

MCUCC_KERNEL void $kernel(const struct $kernel *restrict p, $parameters, $T *output, int32_t pixels) {
    const $T *parts[] = {$names};
    const int32_t runs[] = {$runs};
    (void)p;
    for (; pixels > 0; pixels--) {
        MCUCC_UNROLL
        for (int32_t part = 0; part < $parts; part++) {
            mcucc_copy_run(parts[part], output, runs[part] * (int32_t)sizeof *output, sizeof *output);
            parts[part] += runs[part];
            output += runs[part];
        }
    }
}
