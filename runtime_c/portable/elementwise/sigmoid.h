/* The logistic function and tanh in Q15, of an argument in steps of 1/12288. `table` has the logistic function in Q16
 * at steps of 1/24. */
#include "portable/core/common.h"

/* Interpolates the table at |x|, which has `bits` fraction bits. The result has that many extra bits too. */
MCUCC_INLINE int32_t mcucc_sigmoid_at(const uint16_t *table, int32_t x, int32_t bits, int32_t beyond) {
    const int32_t magnitude = (x < 0) ? -x : x;
    const int32_t i = magnitude >> bits;
    return (i >= 255) ? beyond : (table[i] << bits) + (magnitude - (i << bits)) * (table[i + 1] - table[i]);
}

MCUCC_INLINE int32_t mcucc_logistic_q15(const uint16_t *table, int32_t x) {
    const int32_t upper = (mcucc_sigmoid_at(table, x, 9, 0x7FFF << 10) + 512) >> 10;
    return (x < 0) ? 32768 - upper : upper;
}

MCUCC_INLINE int32_t mcucc_tanh_q15(const uint16_t *table, int32_t x) {
    const int32_t upper = (mcucc_sigmoid_at(table, x, 8, 0xFFFF << 8) - (1 << 23) + 128) >> 8;
    return (x < 0) ? -upper : upper;
}
