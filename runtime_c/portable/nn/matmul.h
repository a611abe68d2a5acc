/* Products of matrices that may be transposed, and broadcast over a batch. */
#include "portable/core/unroll.h"
#include "portable/core/walk.h"

struct $kernel {
    int32_t matrices, rows, depth, columns;
    int32_t left_steps[2], right_steps[2]; /* between rows, and between columns */
    const int32_t *left_matrices, *right_matrices;
    struct $arithmetic arithmetic;
};

/* One row of a product, $lanes columns at a time. The last block overlaps the one before, so that it is full. */
MCUCC_INLINE void mcucc_matmul_row_$variant(const struct $kernel *p, const $T *left, const void *right, int32_t start,
                                            $T *output) {
    const int32_t left_step = p->left_steps[1];
    const int32_t right_step = p->right_steps[0];
    const int32_t lane_step = p->right_steps[1];
    for (int32_t next = 0; next < p->columns; next += $lanes) {
        const int32_t column = mcucc_min(next, p->columns - $lanes);
        $Sum sums[$lanes];
        MCUCC_UNROLL
        for (int32_t lane = 0; lane < $lanes; lane++) sums[lane] = 0;
        for (int32_t n = p->depth, i = 0, at = start + column * lane_step; n > 0; n--) {
            MCUCC_UNROLL
            for (int32_t lane = 0; lane < $lanes; lane++) {
                sums[lane] += ($Sum)(mcucc_centre_$math(&p->arithmetic, left[i]) *
                                     mcucc_weight_$math(&p->arithmetic, right, at + lane * lane_step));
            }
            i += left_step;
            at += right_step;
        }
        $finish(&p->arithmetic, sums, NULL, column, $lanes, output + column);
    }
}

MCUCC_KERNEL void $kernel(const struct $kernel *p, const $T *left, const void *right, $T *output) {
    for (int32_t matrix = 0; matrix < p->matrices; matrix++) {
        const int32_t left_start = mcucc_walk(p->left_matrices, matrix);
        const int32_t right_start = mcucc_walk(p->right_matrices, matrix);
        for (int32_t row = 0; row < p->rows; row++) {
            mcucc_matmul_row_$variant(p, left + left_start + row * p->left_steps[0], right, right_start, output);
            output += p->columns;
        }
    }
}
