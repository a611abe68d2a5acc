/* portable/recurrent/lstm_cells.h for int8, four cells at a time. */
#include "portable/core/common.h"

/* Assembly loads these fields in this order. */
struct $kernel {
    int32_t units, stride;
    const int16_t *table;
    int32_t input_scaling[2], output_scaling[2];
    int32_t zero_point, cell_limit;
    int32_t tanh_scaling[2];
};

void $kernel(const struct $kernel *p, const mcucc_s16 *from_input, const mcucc_s16 *from_hidden, int8_t *hidden,
             mcucc_s16 *cell);
