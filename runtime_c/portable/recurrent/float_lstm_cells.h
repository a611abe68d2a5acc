/* The cells of a float LSTM. Its gates come in the order forget, candidate, output and, unless it is coupled, input. */
#include "portable/nn/moments.h"

struct $kernel {
    int32_t units, stride, outputs;
    bool coupled; /* the input gate is 1 - the forget gate */
    float cell_clip, output_clip;
    const float *peepholes[4], *gains[4], *offsets[4]; /* any may be null; the last two normalise the layer */
    struct $projection projection;                     /* its count is 0 if the layer has no projection */
};

/* Sums gate k's inputs in `from_input`, and gives their address. */
static mcucc_f32 *mcucc_gate_sum_$variant(const struct $kernel *p, int32_t k, mcucc_f32 *from_input,
                                          const mcucc_f32 *from_hidden, const mcucc_f32 *cell) {
    mcucc_f32 *gate = from_input + k * p->stride;
    for (int32_t i = 0; i < p->units; i++) {
        gate[i] += from_hidden[k * p->stride + i] + (p->peepholes[k] ? p->peepholes[k][i] * cell[i] : 0.0f);
    }
    if (p->gains[k] != NULL) {
        const struct mcucc_moments moments = mcucc_moments(gate, p->units, 1, 1e-8f);
        for (int32_t i = 0; i < p->units; i++) {
            gate[i] = (gate[i] - moments.mean) * moments.inverse_deviation * p->gains[k][i] +
                      (p->offsets[k] ? p->offsets[k][i] : 0.0f);
        }
    }
    return gate;
}

MCUCC_KERNEL void $kernel(const struct $kernel *p, mcucc_f32 *from_input, mcucc_f32 *from_hidden, mcucc_f32 *hidden,
                          mcucc_f32 *cell) {
    const mcucc_f32 *forget = mcucc_gate_sum_$variant(p, 0, from_input, from_hidden, cell);
    const mcucc_f32 *candidate = mcucc_gate_sum_$variant(p, 1, from_input, from_hidden, cell);
    const mcucc_f32 *input = p->coupled ? NULL : mcucc_gate_sum_$variant(p, 3, from_input, from_hidden, cell);
    for (int32_t i = 0; i < p->units; i++) {
        const float kept = mcucc_logisticf(forget[i]);
        const float taken = input ? mcucc_logisticf(input[i]) : 1.0f - kept;
        cell[i] = mcucc_clampf(kept * cell[i] + taken * $activation(candidate[i]), -p->cell_clip, p->cell_clip);
    }

    mcucc_f32 *output = mcucc_gate_sum_$variant(p, 2, from_input, from_hidden, cell);
    for (int32_t i = 0; i < p->units; i++) output[i] = mcucc_logisticf(output[i]) * $activation(cell[i]);
    if (p->projection.count != 0) {
        $projection(&p->projection, output, from_hidden, NULL);
        output = from_hidden;
    }
    for (int32_t i = 0; i < p->outputs; i++) hidden[i] = mcucc_clampf(output[i], -p->output_clip, p->output_clip);
}
