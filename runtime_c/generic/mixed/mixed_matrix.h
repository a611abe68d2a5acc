/* The parameters that the products of mixed layers read. */
#include "arm/offsets.h"

struct mcucc_mixed_output {
    int32_t pixel_bytes, zero_point, low, high;
};

struct mcucc_mixed_matrix {
    struct mcucc_mixed_output output;
    const void *blocks;    /* the packed filters */
    int32_t weight_offset; /* what must be added to each packed weight */
    int32_t advance;       /* the bytes from one window to the next */
    int32_t group_bytes;   /* the part of an output pixel that these filters give */
    int32_t depth;         /* the values in a window, which assembly has as a constant */
};

MCUCC_ASSERT_OFFSET(mcucc_mixed_output, pixel_bytes, 0);
MCUCC_ASSERT_OFFSET(mcucc_mixed_output, zero_point, 4);
MCUCC_ASSERT_OFFSET(mcucc_mixed_output, low, 8);
MCUCC_ASSERT_OFFSET(mcucc_mixed_output, high, 12);
MCUCC_ASSERT_OFFSET(mcucc_mixed_matrix, blocks, 16);
MCUCC_ASSERT_OFFSET(mcucc_mixed_matrix, weight_offset, 16 + sizeof(void *));
MCUCC_ASSERT_OFFSET(mcucc_mixed_matrix, advance, 20 + sizeof(void *));
MCUCC_ASSERT_OFFSET(mcucc_mixed_matrix, group_bytes, 24 + sizeof(void *));
