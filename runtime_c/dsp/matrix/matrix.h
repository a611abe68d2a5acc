/* Packed filters, four to a block: their biases, their weights step by step, and their multipliers and divisors. */
#include "arm/offsets.h"

struct mcucc_dsp_matrix {
    int32_t zero_point;
    const void *blocks;
    int32_t last;    /* the offset that ends the loop over blocks */
    int32_t overlap; /* the output bytes that a last, extra block shares with the one before */
    int32_t advance; /* bytes from one pair of windows to the next */
    int32_t length;  /* bytes in a pair of windows */
    int32_t skipped; /* the steps that the unrolled loop leaves out in its first pass */
};

/* pair_product.S and vector_product.S read these fields by their offsets. */
MCUCC_ASSERT_OFFSET(mcucc_dsp_matrix, zero_point, 0);
MCUCC_ASSERT_OFFSET(mcucc_dsp_matrix, blocks, 4);
MCUCC_ASSERT_OFFSET(mcucc_dsp_matrix, last, 8);
MCUCC_ASSERT_OFFSET(mcucc_dsp_matrix, overlap, 12);
MCUCC_ASSERT_OFFSET(mcucc_dsp_matrix, advance, 16);
MCUCC_ASSERT_OFFSET(mcucc_dsp_matrix, length, 20);
MCUCC_ASSERT_OFFSET(mcucc_dsp_matrix, skipped, 24);
