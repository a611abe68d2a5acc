/* These mark a condition that seldom or nearly always holds, so that the compiler favours the usual path. */
#include "portable/core/common.h"

#if defined(__GNUC__)
#define MCUCC_UNLIKELY(condition) __builtin_expect(condition, 0)
#define MCUCC_LIKELY(condition) __builtin_expect(condition, 1)
#else
#define MCUCC_LIKELY(condition) (condition)
#define MCUCC_UNLIKELY(condition) (condition)
#endif
