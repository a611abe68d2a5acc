/* Linear interpolation in a lookup table. */
#include "portable/core/common.h"

/* A function of an int16, from a table of its values at 513 even steps. */
MCUCC_INLINE int32_t mcucc_interpolate(const int16_t *table, int32_t x) {
    const int16_t *entry = table + 256 + (x >> 7);
    return entry[0] + (((entry[1] - entry[0]) * (x & 127) + 64) >> 7);
}
