/* Goes before a loop of at most 8 turns over an array that belongs in registers. */
#include "portable/core/common.h"

#if defined(__clang__)
#define MCUCC_UNROLL _Pragma("unroll")
#elif defined(__GNUC__) && __GNUC__ >= 8
#define MCUCC_UNROLL _Pragma("GCC unroll 8")
#else
#define MCUCC_UNROLL
#endif
