/* Products of int8 matrices, broadcast over a batch. Each right matrix is packed into scratch as the filters of a mixed
   pointwise layer, and the rows of the left one are that layer's pixels. */
#include "portable/core/unroll.h"
#include "portable/core/walk.h"

struct $kernel {
    int32_t matrices, rows, depth, columns;
    int32_t right_steps[2]; /* between rows, and between columns */
    const int32_t *left_matrices, *right_matrices;
    int32_t left_zero_point, block_words;
    const uint32_t *block;  /* what each block holds besides its four biases and its weights */
    const uint16_t *places; /* of each weight, in bytes after the biases */
    struct $product product;
};

/* Packs the four columns from `right` on, or those that there are. */
MCUCC_KERNEL void $kernel__pack(const struct $kernel *p, const mcucc_s8 *right, mcucc_u32 *block) {
    const int32_t depth = p->depth;
    const int32_t row_step = p->right_steps[0];
    mcucc_s8 *const weights = (mcucc_s8 *)(block + 4);
    for (int32_t f = 0; f < mcucc_min(p->columns, 4); f++) {
        const uint16_t *const places = p->places + f;
        const mcucc_s8 *const column = right + f * p->right_steps[1];
        int32_t sum = depth * p->product.$matrix.weight_offset;
        for (int32_t i = 0; i < depth; i++) {
            const int8_t weight = column[i * row_step];
            weights[places[4 * i]] = weight;
            sum += weight;
        }
        block[f] = (uint32_t)(-p->left_zero_point * sum);
    }
}

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_s8 *left, const mcucc_s8 *right, mcucc_u32 *scratch,
                          mcucc_s8 *output) {
    struct $product product = p->product;
    product.$matrix.blocks = scratch;
    const int32_t words = p->block_words;
    void *const band = scratch + ((p->columns + 3) >> 2) * words;
    for (mcucc_u32 *block = scratch; block != band; block += words) {
        for (int32_t i = 0; i < words; i++) block[i] = p->block[i];
    }
    for (int32_t matrix = 0; matrix < p->matrices; matrix++) {
        const mcucc_s8 *const columns = right + mcucc_walk(p->right_matrices, matrix);
        for (int32_t next = 0; next < p->columns; next += 4) {
            const int32_t first = mcucc_min(next, mcucc_max(p->columns - 4, 0));
            $kernel__pack(p, columns + first * p->right_steps[1], scratch + (next >> 2) * words);
        }
        $product(&product, left + mcucc_walk(p->left_matrices, matrix), $band output, p->rows);
        output += p->rows * p->columns;
    }
}
