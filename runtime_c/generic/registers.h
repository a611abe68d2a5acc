/* Hints that keep a block of sums in registers. They change no result, and other compilers go without them. */
#include "portable/core/common.h"

/* MCUCC_UNROLL_BLOCK unrolls the loop after it, which has at most 16 iterations. With a sanitiser's checks in each copy
 * that would take long to compile. */
#if defined(__clang__)
#define MCUCC_UNROLL_BLOCK _Pragma("unroll")
#elif defined(__GNUC__) && __GNUC__ >= 8 && !defined(__SANITIZE_ADDRESS__)
#define MCUCC_UNROLL_BLOCK _Pragma("GCC unroll 16")
#else
#define MCUCC_UNROLL_BLOCK
#endif

/* Has a sum computed at this point. A compiler would otherwise do all of a block's loads or multiplications first, and
 * run out of registers. */
#if defined(__GNUC__) && defined(__OPTIMIZE__)
#define MCUCC_SETTLE(sum) __asm__ volatile("" : "+r"(sum))
#else
#define MCUCC_SETTLE(sum) (void)(sum)
#endif
