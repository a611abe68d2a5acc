/* One vector times a matrix for each gate of a recurrent layer. Each gate's results start at a multiple of 4. */
#include "portable/core/unroll.h"

struct mcucc_gate_$variant {
    const void *weights, *bias;
    struct $arithmetic arithmetic;
};

struct $kernel {
    int32_t count, rows, depth;
    struct mcucc_gate_$variant gates[4];
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const $T *input, $Out *output, void *work) {
    (void)work;
    for (const struct mcucc_gate_$variant *gate = p->gates; gate < p->gates + p->count; gate++) {
        for (int32_t row = 0; row < p->rows; row += $lanes) {
            $Sum sums[$lanes];
            MCUCC_UNROLL
            for (int32_t lane = 0; lane < $lanes; lane++) sums[lane] = 0;
            $dot(&gate->arithmetic, sums, input, gate->weights, row * p->depth, p->depth);
            $finish(&gate->arithmetic, sums, gate->bias, row, p->rows - row, output + row);
        }
        output += (p->rows + 3) & ~3;
    }
}
