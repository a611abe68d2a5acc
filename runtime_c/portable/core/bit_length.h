/* Finds the highest bit that is set in a word. */
#include "portable/core/common.h"

/* How many bits x has, up to its highest 1. It must not be 0. */
MCUCC_INLINE int32_t mcucc_bit_length(uint32_t x) {
#if defined(__GNUC__)
    return 32 - __builtin_clz(x);
#else
    int32_t bits = 0;
    for (; x != 0u; x >>= 1) bits++;
    return bits;
#endif
}
