/* Sets every byte of a buffer to one value. */
#include "portable/core/common.h"

MCUCC_KERNEL void mcucc_fill_bytes(void *target, uint8_t value, int32_t bytes) {
    for (mcucc_u8 *to = target; bytes > 0; bytes--) *to++ = value;
}
