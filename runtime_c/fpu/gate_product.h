/* portable/recurrent/product.h for floats. The gates' matrices are stacked into one dense layer. */
#include "portable/core/common.h"

struct $kernel {
    int32_t count;
    struct $line line;
};

MCUCC_INLINE void $kernel(const struct $kernel *p, const mcucc_f32 *input, mcucc_f32 *output, void *work) {
    (void)work;
    $line(&p->line, input, output, 1);
}
