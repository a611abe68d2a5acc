/* Looks each byte up in a table of 256. The output may overwrite the input. */
#include "portable/core/common.h"

void $kernel(const mcucc_u8 *table, const mcucc_u8 *input, mcucc_u8 *output, int32_t count);
