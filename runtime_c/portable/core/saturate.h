/* Clamps to a signed integer of a constant number of bits. GCC seldom finds the instruction for that by itself. */
#include "portable/core/common.h"

#if defined(__GNUC__) && defined(__ARM_FEATURE_SAT)
#define MCUCC_SATURATE(x, bits)                                                                                        \
    __extension__({                                                                                                    \
        int32_t saturated;                                                                                             \
        __asm__("ssat %0, %1, %2" : "=r"(saturated) : "I"(bits), "r"(x));                                              \
        saturated;                                                                                                     \
    })
#else
#define MCUCC_SATURATE(x, bits) mcucc_clamp(x, -(1 << ((bits) - 1)), (1 << ((bits) - 1)) - 1)
#endif
