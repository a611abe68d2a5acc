/* Compares an output with a reference's. Where the reference has no finite value, any output is accepted. */
#include "portable/core/common.h"

MCUCC_KERNEL bool $kernel(const void *output, const void *reference, int32_t count, $Wide tolerance) {
    const $T *values = output;
    const $T *expected = reference;
    for (int32_t i = 0; i < count; i++) {
        /* x - x is 0 unless x is infinite or NaN. Through a volatile, no compiler flag can assume the answer. */
        const volatile $Wide wanted = expected[i];
        const $Wide zero_if_finite = expected[i] - wanted;
        const $Wide error = values[i] - wanted;
        const bool is_close = MCUCC_COMPARE(error, <=, tolerance) && MCUCC_COMPARE(error, >=, -tolerance);
        if (MCUCC_COMPARE(zero_if_finite, ==, 0) && !is_close) return false;
    }
    return true;
}
