/* The arithmetic of a quantised LSTM's cells. It gives the same results as sigmoid.h and mcucc_requantize. It is faster
 * because its table covers both signs, and because the range of its products is known. */
#include "portable/core/fixed_point.h"
#include "portable/core/saturate.h"

/* A gate's argument, in steps of 1/12288. */
MCUCC_INLINE int32_t mcucc_lstm_gate(int32_t from_input, int32_t from_hidden) {
    return 3 * MCUCC_SATURATE(from_input + from_hidden, 16);
}

/* `table` points to the middle of an odd function. Negative results lose 1, so that a shift rounds them away from 0. */
MCUCC_INLINE int32_t mcucc_lstm_curve(const int16_t *table, int32_t x, int32_t bits) {
    const int16_t *entry = table + (x >> bits);
    return entry[0] * (1 << bits) + (x & ((1 << bits) - 1)) * (entry[1] - entry[0]) + (x >> 31);
}

MCUCC_INLINE int32_t mcucc_lstm_logistic(const int16_t *table, int32_t x) {
    return (mcucc_lstm_curve(table, x, 9) + (1 << 24) + 512) >> 10;
}

MCUCC_INLINE int32_t mcucc_lstm_tanh(const int16_t *table, int32_t x) {
    return (mcucc_lstm_curve(table, MCUCC_SATURATE(x, 17), 8) + 128) >> 8;
}

struct mcucc_lstm_scaling {
    int32_t multiplier, shift, half;
};

MCUCC_INLINE struct mcucc_lstm_scaling mcucc_lstm_scaling(const int32_t *multiplier_and_shift) {
    const int32_t shift = -multiplier_and_shift[1];
    return (struct mcucc_lstm_scaling){multiplier_and_shift[0], shift, (int32_t)((1u << shift) >> 1)};
}

/* Rescales a product of two Q15 values. */
MCUCC_INLINE int32_t mcucc_lstm_scale(int32_t product, struct mcucc_lstm_scaling scaling) {
    const int32_t high = mcucc_high_multiply(product, scaling.multiplier);
    return (high + (high >> 31) + scaling.half) >> scaling.shift;
}
