/* A 4x4 patch of the input to its 16 Winograd terms, as every other word, by pair of channels and term. */
#include "portable/core/common.h"

/* `rows` has the address of each of the patch's rows. */
void mcucc_dsp_tile_inputs(const int8_t *const *rows, int32_t channels, mcucc_u32 *terms);
