/* Applies a function to each element. The output may overwrite the input elements that have already been read. */
#include "portable/core/common.h"

struct $kernel {
    $fields
};

MCUCC_INLINE $Out mcucc_apply_$variant(const struct $kernel *p, $A a) {
    (void)p;
    return ($Out)($code);
}

MCUCC_KERNEL void $kernel(const struct $kernel *restrict p, const $A *input, $Out *output, int32_t count) {
    for (; $unrolled && (count >= 4); count -= 4) {
        const $A a = input[0];
        const $A b = input[1];
        const $A c = input[2];
        const $A d = input[3];
        output[0] = mcucc_apply_$variant(p, a);
        output[1] = mcucc_apply_$variant(p, b);
        output[2] = mcucc_apply_$variant(p, c);
        output[3] = mcucc_apply_$variant(p, d);
        input += 4;
        output += 4;
    }
    while (count-- > 0) *output++ = mcucc_apply_$variant(p, *input++);
}
