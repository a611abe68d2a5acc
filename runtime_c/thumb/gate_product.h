/* The product of a vector with each gate's matrix, in an int8 recurrent layer. It stands in for the portable one.

   The rows of all gates form one matrix, so that blocks of eight rows leave little over. */
#include "portable/core/fixed_point.h"

struct $kernel {
    int32_t count, stride, depth, zero_point;
    const int8_t *weights;
    const int32_t *biases;
    int32_t scalings[4][2]; /* a multiplier and a shift */
};

MCUCC_KERNEL void mcucc_thumb_gate_finish(const mcucc_s32 *sums, const int32_t *biases, const int32_t *scaling,
                                          mcucc_s16 *output, int32_t count) {
    const int32_t multiplier = scaling[0];
    const int32_t shift = scaling[1];
    for (const mcucc_s16 *end = output + count; output != end;) {
        const int32_t total = (int32_t)((uint32_t)*sums++ + (uint32_t)*biases++);
        const int32_t scaled = mcucc_requantize(total, multiplier, shift);
        *output++ = (int16_t)((int16_t)scaled == scaled ? scaled : (scaled >> 31) ^ INT16_MAX);
    }
}

MCUCC_KERNEL void $kernel(const struct $kernel *p, const int8_t *input, mcucc_s16 *output, void *work) {
    const int32_t depth = p->depth;
    const int32_t rows = p->count * p->stride;
    mcucc_s32 *sums = work;
    mcucc_s16 *values = (mcucc_s16 *)(sums + ((rows + 7) & ~7));
    for (int32_t i = 0, zero_point = p->zero_point; i < depth; i++) values[i] = (int16_t)(input[i] - zero_point);
    for (int32_t row = 0; row < rows; row += 8) $dot(sums + row, values, p->weights + row * depth, depth, 0);
    for (int32_t gate = 0, row = 0; row < rows; gate++) {
        mcucc_thumb_gate_finish(sums + row, p->biases + row, p->scalings[gate], output + row, p->stride);
        row += p->stride;
    }
}
