/* The cells of a quantised LSTM. Its gates are in Q3.12, in the order forget, candidate, output, input. */
#include "portable/recurrent/lstm_functions.h"

struct $kernel {
    int32_t units, stride;
    int32_t input_scaling[2], output_scaling[2]; /* a multiplier and a shift */
    int32_t zero_point;
    int32_t cell_limit;
    int32_t tanh_scaling[2]; /* a factor and a right shift */
    const int16_t *table;
};

/* One loop updates the cell state and another the hidden state, so that each fits in a Cortex-M's registers. */
MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_s16 *from_input, const mcucc_s16 *from_hidden,
                          $T *hidden, mcucc_s16 *cell) {
    const int16_t *table = p->table + 256;
    const int32_t units = p->units;
    const int32_t stride = p->stride;
    {
        const struct mcucc_lstm_scaling scaling = mcucc_lstm_scaling(p->input_scaling);
        const int32_t low = -p->cell_limit;
        const int32_t high = mcucc_min(p->cell_limit, INT16_MAX);
        const mcucc_s16 *a = from_input;
        const mcucc_s16 *b = from_hidden;
        for (mcucc_s16 *state = cell; state != cell + units; state++) {
            const int32_t candidate = mcucc_lstm_tanh(table, mcucc_lstm_gate(a[stride], b[stride]));
            const int32_t input = mcucc_lstm_logistic(table, mcucc_lstm_gate(a[3 * stride], b[3 * stride]));
            const int32_t taken = MCUCC_SATURATE(mcucc_lstm_scale(input * candidate, scaling), 16);
            const int32_t kept = mcucc_lstm_logistic(table, mcucc_lstm_gate(*a, *b)) * *state + 1;
            *state = (int16_t)mcucc_clamp(((kept + 2 * (kept >> 31) + (1 << 14)) >> 15) + taken, low, high);
            a++;
            b++;
        }
    }
    const struct mcucc_lstm_scaling scaling = mcucc_lstm_scaling(p->output_scaling);
    const int32_t factor = p->tanh_scaling[0];
    const int32_t shift = p->tanh_scaling[1];
    const int32_t zero_point = p->zero_point;
    from_input += 2 * stride;
    from_hidden += 2 * stride;
    for (const mcucc_s16 *end = cell + units; cell != end;) {
        const int32_t cell_tanh = mcucc_lstm_tanh(table, (*cell++ * factor + ((1 << shift) >> 1)) >> shift);
        const int32_t output = mcucc_lstm_logistic(table, mcucc_lstm_gate(*from_input++, *from_hidden++));
        *hidden++ = ($T)MCUCC_SATURATE(mcucc_lstm_scale(output * cell_tanh, scaling) + zero_point, $bits);
    }
}
