/* One output pixel of a depthwise convolution, from the address of each tap's input pixel. */
#include "portable/core/common.h"

/* `fields` are the zero point, the packed filters, and the numbers of channels and of taps. */
void $kernel(const void *fields, const mcucc_u32 *taps, int8_t *output);
