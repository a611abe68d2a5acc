/* The float functions of the kernels, each named like libm's after the prefix.
 *
 * Most are written out here, to within a few units in the last place: freestanding toolchains lack several of them, and
 * newlib's bring in errno and double arithmetic. The last four come from the C library, which every toolchain can link.
 */
#include "portable/core/common.h"

#if defined(__GNUC__)
/* A builtin needs no declaration, so there need be no <math.h>, and none can clash with it. */
#define MCUCC_LIBM(name) __builtin_##name
#else
#define MCUCC_LIBM(name) name
#endif

#define MCUCC_PI 3.14159265f
/* ln 2 in two parts, the first so short that its small multiples are exact. */
#define MCUCC_LN2_HEAD 0.693359375f
#define MCUCC_LN2_TAIL (-2.12194440e-4f)

union mcucc_float_word {
    float value;
    uint32_t bits;
};

MCUCC_INLINE uint32_t mcucc_float_bits(float x) { return (union mcucc_float_word){.value = x}.bits; }

MCUCC_INLINE float mcucc_bits_float(uint32_t bits) { return (union mcucc_float_word){.bits = bits}.value; }

MCUCC_INLINE float mcucc_fabsf(float x) { return mcucc_bits_float(mcucc_float_bits(x) & 0x7fffffffu); }

MCUCC_INLINE float mcucc_copysignf(float x, float sign) {
    return mcucc_bits_float((mcucc_float_bits(x) & 0x7fffffffu) | (mcucc_float_bits(sign) & 0x80000000u));
}

/* These three pass on a NaN in their first argument. */
MCUCC_INLINE float mcucc_fminf(float a, float b) { return b < a ? b : a; }

MCUCC_INLINE float mcucc_fmaxf(float a, float b) { return a < b ? b : a; }

MCUCC_INLINE float mcucc_clampf(float x, float low, float high) { return mcucc_fminf(mcucc_fmaxf(x, low), high); }

/* IEEE binary16, given as its bits. */
MCUCC_INLINE float mcucc_half_to_float(uint16_t half) {
    const uint32_t magnitude = half & 0x7fffu, sign = (uint32_t)(half & 0x8000u) << 16;
    if (magnitude < 0x400u) return mcucc_bits_float(mcucc_float_bits((float)magnitude * 0x1p-24f) | sign);
    return mcucc_bits_float(((magnitude << 13) + (magnitude < 0x7c00u ? 112u << 23 : 224u << 23)) | sign);
}

/* From 2^23 on, every float is whole. */
static inline float mcucc_truncf(float x) {
    return mcucc_fabsf(x) < 0x1p23f ? mcucc_copysignf((float)(int32_t)x, x) : x;
}

static inline float mcucc_floorf(float x) {
    const float whole = mcucc_truncf(x);
    return whole > x ? whole - 1.0f : whole;
}

static inline float mcucc_ceilf(float x) { return -mcucc_floorf(-x); }

/* Halves go away from zero. The float just below 1/2 carries exactly those fractions that are 1/2 or more. */
static inline float mcucc_roundf(float x) { return mcucc_truncf(x + mcucc_copysignf(0.49999997f, x)); }

/* Halves go to the even neighbour. */
static inline float mcucc_rintf(float x) {
    return mcucc_fabsf(x - mcucc_truncf(x)) == 0.5f ? 2.0f * mcucc_roundf(0.5f * x) : mcucc_roundf(x);
}

/* e^x - 1 by its series, for |x| <= ln 2 / 2. */
MCUCC_INLINE float mcucc_expm1_series(float x) {
    const float tail = 1.0f / 24 + x * (1.0f / 120 + x * (1.0f / 720 + x * (1.0f / 5040)));
    return x + x * x * (0.5f + x * (1.0f / 6 + x * tail));
}

static inline float mcucc_expf(float x) {
    if (!(mcucc_fabsf(x) < 104.0f)) return x < 0.0f ? 0.0f : x * MCUCC_INFINITY;
    const int32_t n = (int32_t)(x * 1.44269504f + 256.5f) - 256;
    const float rest = 1.0f + mcucc_expm1_series(x - (float)n * MCUCC_LN2_HEAD - (float)n * MCUCC_LN2_TAIL);
    /* 2^n as two factors, since it may not be a normal float itself. */
    return rest * mcucc_bits_float((uint32_t)(n / 2 + 127) << 23) * mcucc_bits_float((uint32_t)(n - n / 2 + 127) << 23);
}

static inline float mcucc_expm1f(float x) {
    return mcucc_fabsf(x) < 0.34f ? mcucc_expm1_series(x) : mcucc_expf(x) - 1.0f;
}

static inline float mcucc_tanhf(float x) {
    const float e = mcucc_expm1f(-2.0f * mcucc_fabsf(x));
    return mcucc_copysignf(e / (e + 2.0f), x);
}

static inline float mcucc_logisticf(float x) { return 1.0f / (1.0f + mcucc_expf(-x)); }

/* 1 + z/3 + z^2/5 + ...: atanh(t) / t for z = t^2, and atan(t) / t for z = -t^2. */
MCUCC_INLINE float mcucc_odd_series(float z) {
    return 1.0f + z * (1.0f / 3 + z * (1.0f / 5 + z * (1.0f / 7 + z * (1.0f / 9 + z * (1.0f / 11)))));
}

static inline float mcucc_logf(float x) {
    if (!(x > 0.0f)) return x == 0.0f ? -MCUCC_INFINITY : MCUCC_NAN;
    if (x == MCUCC_INFINITY) return x;
    /* x = m * 2^n, with m within a factor of sqrt(2) of 1. */
    const int32_t boost = x < 0x1p-126f ? 24 : 0;
    const uint32_t bits = mcucc_float_bits(boost ? x * 0x1p24f : x), root_half = 0x3f3504f3u;
    const int32_t exponent = (int32_t)(bits - root_half) >> 23;
    const float m = mcucc_bits_float(bits - ((uint32_t)exponent << 23)), n = (float)(exponent - boost);
    const float t = (m - 1.0f) / (m + 1.0f);
    return n * MCUCC_LN2_HEAD + (2.0f * t * mcucc_odd_series(t * t) + n * MCUCC_LN2_TAIL);
}

/* Small whole powers are products, and so exact wherever they can be. Others are good to 2e-5. */
static inline float mcucc_powf(float x, float y) {
    const bool whole = mcucc_truncf(y) == y;
    if (whole && mcucc_fabsf(y) <= 32.0f) {
        float product = 1.0f, square = y < 0.0f ? 1.0f / x : x;
        for (int32_t n = (int32_t)mcucc_fabsf(y); n; n >>= 1, square *= square)
            if (n & 1) product *= square;
        return product;
    }
    if (x < 0.0f && !whole) return MCUCC_NAN;
    const float magnitude = mcucc_fabsf(x) == 1.0f ? 1.0f : mcucc_expf(y * mcucc_logf(mcucc_fabsf(x)));
    return whole && mcucc_truncf(0.5f * y) != 0.5f * y ? mcucc_copysignf(magnitude, x) : magnitude;
}

static inline float mcucc_atan2f(float y, float x) {
    const float run = mcucc_fabsf(x), rise = mcucc_fabsf(y), root_three = 1.73205081f;
    float t = rise > run ? run / rise : rise != run ? rise / run : run > 0.0f ? 1.0f : 0.0f, angle = 0.0f;
    if (t > 2.0f - root_three) t = (t * root_three - 1.0f) / (t + root_three), angle = MCUCC_PI / 6;
    angle += t * mcucc_odd_series(-t * t);
    if (rise > run) angle = MCUCC_PI / 2 - angle;
    return mcucc_copysignf(mcucc_float_bits(x) >> 31 ? MCUCC_PI - angle : angle, y);
}

/* Abramowitz and Stegun's formula 7.1.26, whose absolute error is below 2e-7. */
static inline float mcucc_erfcf(float x) {
    const float t = 1.0f / (1.0f + 0.3275911f * mcucc_fabsf(x));
    const float sum = 0.254829592f + t * (-0.284496736f + t * (1.421413741f + t * (-1.453152027f + t * 1.061405429f)));
    const float tail = t * sum * mcucc_expf(-x * x);
    return x < 0.0f ? 2.0f - tail : tail;
}

MCUCC_INLINE float mcucc_sqrtf(float x) { return MCUCC_LIBM(sqrtf)(x); }

MCUCC_INLINE float mcucc_sinf(float x) { return MCUCC_LIBM(sinf)(x); }

MCUCC_INLINE float mcucc_cosf(float x) { return MCUCC_LIBM(cosf)(x); }

MCUCC_INLINE float mcucc_fmodf(float x, float y) { return MCUCC_LIBM(fmodf)(x, y); }
