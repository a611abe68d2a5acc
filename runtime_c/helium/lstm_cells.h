/* portable/recurrent/lstm_cells.h for int8, four cells at a time. */
#include "arm/offsets.h"

struct $kernel {
    int32_t units, stride;
    const int16_t *table;
    int32_t input_scaling[2], output_scaling[2];
    int32_t zero_point, cell_limit;
    int32_t tanh_scaling[2];
};

/* lstm_cells.S reads these fields by their offsets. */
MCUCC_ASSERT_OFFSET($kernel, units, 0);
MCUCC_ASSERT_OFFSET($kernel, stride, 4);
MCUCC_ASSERT_OFFSET($kernel, table, 8);
MCUCC_ASSERT_OFFSET($kernel, input_scaling, 12);
MCUCC_ASSERT_OFFSET($kernel, output_scaling, 20);
MCUCC_ASSERT_OFFSET($kernel, zero_point, 28);
MCUCC_ASSERT_OFFSET($kernel, cell_limit, 32);
MCUCC_ASSERT_OFFSET($kernel, tanh_scaling, 36);

void $kernel(const struct $kernel *p, const mcucc_s16 *from_input, const mcucc_s16 *from_hidden, int8_t *hidden,
             mcucc_s16 *cell);
