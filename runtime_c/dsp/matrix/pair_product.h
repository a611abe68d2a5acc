/* Every filter times each pair of windows, whose widened values alternate word by word. */
#include "dsp/matrix/matrix.h"

#if $skips
/* The matrix has only some of the layer's filters, and `skip` is the number of the others. */
void $kernel(const struct mcucc_dsp_matrix *matrix, const void *windows, int8_t *left, int8_t *right, int32_t pairs,
             int32_t skip);
#else
void $kernel(const struct mcucc_dsp_matrix *matrix, const void *windows, int8_t *left, int8_t *right, int32_t pairs);
#endif

/* With these, it can take the place of copied_product.h. */
typedef struct mcucc_dsp_matrix $kernel__filters;

MCUCC_INLINE void $kernel__start(const $kernel__filters *matrix, const mcucc_u32 *windows) {
    (void)matrix;
    (void)windows;
}
