/* portable/recurrent/product.h for int8. */
#include "portable/core/common.h"

struct $kernel {
    /* For each gate: a left shift, a multiplier, a shift of 0 or less, and 1 if that is less. Then for each four of
     * its rows: their biases, and their weights by turns of 16. */
    const void *stream;
    int32_t count, blocks, depth;
};

void $kernel(const struct $kernel *p, const int8_t *input, mcucc_s16 *output, void *work);
