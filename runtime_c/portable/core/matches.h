/* Compares an output with a reference's. Where the reference has no finite value, anything will do. */
#include "portable/core/common.h"

MCUCC_KERNEL bool $kernel(const void *output, const void *reference, int32_t count, $Wide tolerance) {
    const $T *values = output, *expected = reference;
    for (int32_t i = 0; i < count; i++) {
        const $Wide wanted = expected[i], error = values[i] - wanted;
        if (wanted - wanted == 0 && !(error <= tolerance && error >= -tolerance)) return false;
    }
    return true;
}
