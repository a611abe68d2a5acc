/* The compiler settings, attributes and types that every kernel uses. The model's public header does not include this
 * file, so nothing here changes how your own code is compiled. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Floats often decide an integer, as in QUANTIZE. So from here to the end of the source file, each float operation is
 * done as it is written, whatever -ffast-math and -ffp-contract allow. Clang has no switch for all of that on Arm, and
 * MCUCC_COMPARE and mcucc_opaque do the rest. */
#if defined(__clang__)
#pragma STDC FP_CONTRACT OFF
#if __clang_major__ >= 13
#pragma clang fp reassociate(off)
#endif
#elif defined(__GNUC__)
#pragma GCC optimize("no-fast-math", "fp-contract=off")
#if defined(__ARM_FEATURE_MVE)
/* GCC 12 gives some loops a wrong predicate when it vectorises them for Helium. The fast kernels are in assembly. */
#pragma GCC optimize("no-tree-loop-vectorize", "no-tree-slp-vectorize")
#endif
#if !__STDC_HOSTED__
/* -ffreestanding implies this, and the pragmas above would undo it. */
#pragma GCC optimize("no-tree-loop-distribute-patterns")
#endif
#endif

#if defined(__GNUC__)
#define MCUCC_HAS_ATTRIBUTES
#elif defined(__has_attribute)
#if __has_attribute(may_alias)
#define MCUCC_HAS_ATTRIBUTES
#undef __attribute__ /* glibc's headers define it as nothing for a compiler that they do not know */
#endif
#endif

#if defined(MCUCC_HAS_ATTRIBUTES)
/* Inlining kernels would add their stack frames together, and hide them from a profiler. */
#define MCUCC_KERNEL static __attribute__((noinline, unused))
#if defined(__OPTIMIZE__)
/* Forced, so that inner loops are as fast at -Os as at -O2. */
#define MCUCC_INLINE static inline __attribute__((always_inline, unused))
#else
/* At -O0 every inlined copy of a function would take stack of its own. */
#define MCUCC_INLINE static inline __attribute__((unused))
#endif
#define MCUCC_ALIASING __attribute__((may_alias))
#define MCUCC_ALIGNED __attribute__((aligned(4)))
#else
#define MCUCC_KERNEL static
#define MCUCC_INLINE static inline
/* C99 can neither exempt a type from the aliasing rules nor align an array. Microsoft C never uses those rules. */
#define MCUCC_ALIASING
#if !defined(_MSC_VER) && !defined(MCUCC_NO_STRICT_ALIASING)
#error "This compiler lacks may_alias. Turn off type-based alias analysis, then define MCUCC_NO_STRICT_ALIASING."
#endif
#if defined(MCUCC_ALIGNED)
#elif defined(_MSC_VER)
#define MCUCC_ALIGNED __declspec(align(4))
#elif __STDC_VERSION__ >= 201112L
#define MCUCC_ALIGNED _Alignas(4)
#else
#error "Define MCUCC_ALIGNED as this compiler's way to align an array to 4 bytes, or compile as C11."
#endif
#endif

/* MCUCC_COMPARE(a, <, b) is a < b, for operands that may be floats, and so may be NaN or infinite. */
#if defined(__clang__) && __FINITE_MATH_ONLY__
/* Clang has been told that no float is either, so floats are compared by their bits, which it cannot see through. */
MCUCC_INLINE int32_t mcucc_float_rank(float x) {
    int32_t bits;
    __builtin_memcpy(&bits, &x, sizeof bits);
    __asm__("" : "+r"(bits));
    return (bits < 0) ? INT32_MIN - bits : bits;
}

MCUCC_INLINE bool mcucc_is_nan(float x) { return (uint32_t)mcucc_float_rank(x) + 0x7F800000u > 0xFF000000u; }

/* With a NaN only != holds, which is also the one relation that holds both from 0 to 1 and from 1 to 0. */
#define MCUCC_COMPARE(a, relation, b)                                                                                  \
    (!__builtin_types_compatible_p(__typeof__(+(a)), float) ? (a)relation(b)                                           \
     : mcucc_is_nan((float)(a)) || mcucc_is_nan((float)(b)) ? (0 relation 1) & (1 relation 0)                          \
                                                            : mcucc_float_rank((float)(a))                             \
                                                                  relation mcucc_float_rank((float)(b)))
/* Clang may delete code that uses an infinite constant. The greatest float serves as well for a bound. */
#define MCUCC_INFINITY __FLT_MAX__
#define MCUCC_NAN __builtin_nanf("")
#else
#define MCUCC_COMPARE(a, relation, b) ((a)relation(b))
#if defined(__GNUC__)
#define MCUCC_INFINITY __builtin_inff()
#define MCUCC_NAN __builtin_nanf("")
#else
#define MCUCC_INFINITY (3e38f * 3e38f)
#define MCUCC_NAN (MCUCC_INFINITY * 0.0f)
#endif
#endif

#if defined(__GNUC__) && defined(__arm__) && defined(__ARM_FP)
#define MCUCC_ARM_FPU
#endif

/* x, rounded to a float and hidden from Clang, which could otherwise merge the operations before and after it under
 * -ffast-math. GCC is held back by the pragma above. */
MCUCC_INLINE float mcucc_opaque(float x) {
#if defined(__clang__) && defined(MCUCC_ARM_FPU)
    __asm__ volatile("" : "+t"(x));
#elif defined(__clang__) && defined(__GNUC__)
    __asm__ volatile("" : "+r"(x));
#endif
    return x;
}

/* A true division. A product with the reciprocal of b can round differently. */
MCUCC_INLINE float mcucc_divf(float a, float b) { return mcucc_opaque(mcucc_opaque(a) / mcucc_opaque(b)); }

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
typedef mcucc_u16 mcucc_f16; /* the bits of a float16 */

MCUCC_INLINE int32_t mcucc_min(int32_t a, int32_t b) { return (a < b) ? a : b; }

MCUCC_INLINE int32_t mcucc_max(int32_t a, int32_t b) { return (a > b) ? a : b; }

MCUCC_INLINE int32_t mcucc_clamp(int32_t x, int32_t low, int32_t high) { return mcucc_min(mcucc_max(x, low), high); }
