/* The cells of a quantised LSTM. Its gates are in Q3.12, in the order forget, candidate, output, input. */
#include "portable/fixed_point.h"
#include "portable/sigmoid.h"

struct $kernel {
    int32_t units, stride;
    int32_t input_scaling[2], output_scaling[2]; /* a multiplier and a shift */
    int32_t zero_point;
    int32_t cell_limit;
    int32_t tanh_scaling[2]; /* a factor and a right shift */
    const uint16_t *table;
};

/* A gate's argument, as sigmoid.h takes it. */
MCUCC_INLINE int32_t mcucc_gate_sum_$variant(const mcucc_s16 *from_input, const mcucc_s16 *from_hidden, int32_t i) {
    return 3 * mcucc_clamp(from_input[i] + from_hidden[i], INT16_MIN, INT16_MAX);
}

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_s16 *from_input, const mcucc_s16 *from_hidden,
                          $T *hidden, mcucc_s16 *cell) {
    const uint16_t *table = p->table;
    const int32_t stride = p->stride;
    for (int32_t i = 0; i < p->units; i++) {
        const int32_t forget = mcucc_logistic_q15(table, mcucc_gate_sum_$variant(from_input, from_hidden, i));
        const int32_t kept = mcucc_rounding_shift((forget * cell[i] + 1) >> 1, 14);
        const int32_t candidate = mcucc_tanh_q15(table, mcucc_gate_sum_$variant(from_input, from_hidden, i + stride));
        const int32_t input =
            mcucc_logistic_q15(table, mcucc_gate_sum_$variant(from_input, from_hidden, i + 3 * stride));
        const int32_t taken = mcucc_requantize(input * candidate, p->input_scaling[0], p->input_scaling[1]);
        const int32_t sum = kept + mcucc_clamp(taken, INT16_MIN, INT16_MAX);
        const int32_t state = mcucc_clamp(sum, -p->cell_limit, mcucc_min(p->cell_limit, INT16_MAX));
        cell[i] = (int16_t)state;

        const int32_t shift = p->tanh_scaling[1];
        const int32_t squashed = mcucc_tanh_q15(table, (state * p->tanh_scaling[0] + ((1 << shift) >> 1)) >> shift);
        const int32_t output =
            mcucc_logistic_q15(table, mcucc_gate_sum_$variant(from_input, from_hidden, i + 2 * stride));
        const int32_t steps = mcucc_requantize(output * squashed, p->output_scaling[0], p->output_scaling[1]);
        hidden[i] = ($T)mcucc_clamp(steps + p->zero_point, $low, $high);
    }
}
