/* Concatenates tensors along an inner axis. Each output pixel takes a run of consecutive elements from each input in
 * turn. */
#include "portable/core/common.h"

struct $kernel {
    int32_t runs[$parts];
};

MCUCC_KERNEL void $kernel(const struct $kernel *restrict p, $parameters, $T *output, int32_t pixels) {
    const $T *parts[] = {$names};
    for (; pixels > 0; pixels--) {
        for (int32_t part = 0; part < $parts; part++) {
            const $T *next = parts[part];
            const $T *end = next + p->runs[part];
            do {
                *output++ = *next++;
            } while (next != end);
            parts[part] = end;
        }
    }
}
