/* Four filters times each pair of tiles, term by term, and from those sums the tiles' outputs. */
#include "dsp/winograd/tiles.h"

/* `scaling` has the bias, multiplier and divisor of each filter, and `channel` is the first one's. */
void $kernel(const struct mcucc_dsp_tile_work *work, const uint32_t *scaling, int32_t channel);
