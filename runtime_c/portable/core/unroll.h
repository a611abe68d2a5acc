/* MCUCC_UNROLL unrolls the loop after it, which has at most 8 iterations. The compiler can then keep the elements of a
 * small array in registers. */
#include "portable/core/common.h"

#if defined(__clang__)
#define MCUCC_UNROLL _Pragma("unroll")
#elif defined(__GNUC__) && __GNUC__ >= 8
#define MCUCC_UNROLL _Pragma("GCC unroll 8")
#else
#define MCUCC_UNROLL
#endif
