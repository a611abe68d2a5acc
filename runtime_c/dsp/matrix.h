/* Packed filters, four to a block: their biases, their weights step by step, and their multipliers and divisors. */
#include "portable/core/common.h"

/* Assembly loads these fields in this order. */
struct mcucc_dsp_matrix {
    int32_t zero_point;
    const void *blocks;
    int32_t last;    /* the offset that ends the loop over blocks */
    int32_t overlap; /* the channels that a last, extra block shares with the one before */
    int32_t advance; /* bytes from one pair of windows to the next */
    int32_t length;  /* bytes in a pair of windows */
    int32_t skipped; /* the steps that the unrolled loop leaves out in its first round */
};
