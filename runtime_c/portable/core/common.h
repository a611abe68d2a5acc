/* Types and attributes that every kernel uses. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__)
/* Inlining kernels would add their stack frames together, and hide them from a profiler. */
#define MCUCC_KERNEL static __attribute__((noinline, unused))
/* Forced, so that inner loops are as fast at -Os as at -O2. */
#define MCUCC_INLINE static inline __attribute__((always_inline))
#define MCUCC_ALIASING __attribute__((may_alias))
#define MCUCC_ALIGNED __attribute__((aligned(4)))
#define MCUCC_INFINITY __builtin_inff()
#define MCUCC_NAN __builtin_nanf("")
#else
#include <math.h>
#define MCUCC_KERNEL static
#define MCUCC_INLINE static inline
#define MCUCC_ALIASING
#define MCUCC_ALIGNED _Alignas(4)
#define MCUCC_INFINITY INFINITY
#define MCUCC_NAN NAN
#endif

/* Arena bytes change type as they are reused, so kernels reach tensors and scratch through these types alone. */
typedef int8_t mcucc_s8;
typedef uint8_t mcucc_u8;
typedef int16_t MCUCC_ALIASING mcucc_s16;
typedef uint16_t MCUCC_ALIASING mcucc_u16;
typedef int32_t MCUCC_ALIASING mcucc_s32;
typedef uint32_t MCUCC_ALIASING mcucc_u32;
typedef int64_t MCUCC_ALIASING mcucc_s64;
typedef uint64_t MCUCC_ALIASING mcucc_u64;
typedef float MCUCC_ALIASING mcucc_f32;
typedef mcucc_u16 mcucc_f16; /* its bits */

MCUCC_INLINE int32_t mcucc_min(int32_t a, int32_t b) { return a < b ? a : b; }

MCUCC_INLINE int32_t mcucc_max(int32_t a, int32_t b) { return a > b ? a : b; }

MCUCC_INLINE int32_t mcucc_clamp(int32_t x, int32_t low, int32_t high) { return mcucc_min(mcucc_max(x, low), high); }
