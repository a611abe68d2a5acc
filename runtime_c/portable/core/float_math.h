/* The float functions of the kernels, each named like libm's after the prefix.
 *
 * They are written out here, to within a few units in the last place, so that a model needs no library. Freestanding
 * toolchains lack several of them, and newlib's bring in errno and double arithmetic.
 */
#include "portable/core/unlikely.h"

#define MCUCC_PI 3.14159265f
/* ln 2 in two parts, the first so short that its small multiples are exact. */
#define MCUCC_LN2_HEAD 0.693359375f
#define MCUCC_LN2_TAIL (-2.12194440e-4f)
#define MCUCC_INFINITY_BITS 0x7f800000u
#define MCUCC_NAN_BITS 0x7fc00000u
/* The bit of a normal float's significand that is not stored. */
#define MCUCC_LEADING_ONE 0x800000u

union mcucc_float_word {
    float value;
    uint32_t bits;
};

MCUCC_INLINE uint32_t mcucc_float_bits(float x) { return (union mcucc_float_word){.value = x}.bits; }

MCUCC_INLINE float mcucc_bits_float(uint32_t bits) { return (union mcucc_float_word){.bits = bits}.value; }

/* The bits of |x|, which are in the same order as the magnitudes, with NaN above infinity. */
MCUCC_INLINE uint32_t mcucc_magnitude_bits(float x) { return mcucc_float_bits(mcucc_opaque(x)) & 0x7fffffffu; }

MCUCC_INLINE float mcucc_infinity(void) { return mcucc_opaque(mcucc_bits_float(MCUCC_INFINITY_BITS)); }

MCUCC_INLINE float mcucc_nan(void) { return mcucc_opaque(mcucc_bits_float(MCUCC_NAN_BITS)); }

MCUCC_INLINE float mcucc_fabsf(float x) { return mcucc_bits_float(mcucc_float_bits(x) & 0x7fffffffu); }

MCUCC_INLINE float mcucc_copysignf(float x, float sign) {
    return mcucc_bits_float((mcucc_float_bits(x) & 0x7fffffffu) | (mcucc_float_bits(sign) & 0x80000000u));
}

/* These three return NaN if their first argument is NaN. */
MCUCC_INLINE float mcucc_fminf(float a, float b) { return MCUCC_COMPARE(b, <, a) ? b : a; }

MCUCC_INLINE float mcucc_fmaxf(float a, float b) { return MCUCC_COMPARE(a, <, b) ? b : a; }

MCUCC_INLINE float mcucc_clampf(float x, float low, float high) { return mcucc_fminf(mcucc_fmaxf(x, low), high); }

/* IEEE binary16, given as its bits. */
MCUCC_INLINE float mcucc_half_to_float(uint16_t half) {
    const uint32_t magnitude = half & 0x7fffu;
    const uint32_t sign = (uint32_t)(half & 0x8000u) << 16;
    if (magnitude < 0x400u) return mcucc_bits_float(mcucc_float_bits((float)magnitude * 0x1p-24f) | sign);
    return mcucc_bits_float(((magnitude << 13) + ((magnitude < 0x7c00u) ? 112u << 23 : 224u << 23)) | sign);
}

/* From 2^23 on, every float is whole. */
static inline float mcucc_truncf(float x) {
    return mcucc_magnitude_bits(x) < mcucc_float_bits(0x1p23f) ? mcucc_copysignf((float)(int32_t)x, x) : x;
}

static inline float mcucc_floorf(float x) {
    const float whole = mcucc_truncf(x);
    return (whole > x) ? whole - 1.0f : whole;
}

static inline float mcucc_ceilf(float x) { return -mcucc_floorf(-x); }

/* Halves go away from zero. The float just below 1/2 carries exactly those fractions that are 1/2 or more. */
static inline float mcucc_roundf(float x) { return mcucc_truncf(mcucc_opaque(x) + mcucc_copysignf(0.49999997f, x)); }

/* Halves go to the even neighbour. */
static inline float mcucc_rintf(float x) {
    return mcucc_fabsf(x - mcucc_truncf(x)) == 0.5f ? 2.0f * mcucc_roundf(0.5f * x) : mcucc_roundf(x);
}

/* e^x as 2^n * (1 + rest), where n is the whole number nearest to x / ln 2. */
struct mcucc_power {
    uint32_t exponent; /* 2^n as the bits of a float, if n is from -126 to 127 */
    float rest;
};

/* For |x| below 2^8. */
MCUCC_INLINE struct mcucc_power mcucc_power_of_e(float x) {
    /* From 2^23 on every float is whole. So this sum is rounded, and its last bits are n plus the exponent's bias. */
    const float rounder = 0x1.8p23f + 127.0f;
    const uint32_t rounded = mcucc_float_bits(mcucc_opaque(x * 1.44269504f) + rounder);
    const float n = mcucc_opaque(mcucc_opaque(mcucc_bits_float(rounded)) - rounder);
    const float r = mcucc_opaque(x - n * MCUCC_LN2_HEAD) - n * MCUCC_LN2_TAIL;
    /* The polynomial of this degree that is nearest to e^r - 1 for |r| <= ln 2 / 2. Its relative error is 2e-8. */
    const float tail = 0.0416683899f + r * (0.00836873581f + r * 0.00138145599f);
    return (struct mcucc_power){rounded << 23, r + r * r * (0.499999934f + r * (0.166665205f + r * tail))};
}

/* False for NaN. It compares bits, which takes no library call on a CPU without an FPU. */
MCUCC_INLINE bool mcucc_is_within(float x, float bound) { return mcucc_magnitude_bits(x) < mcucc_float_bits(bound); }

/* For |x| below 87, where the result is a normal float. */
MCUCC_INLINE float mcucc_normal_expf(float x) {
    const struct mcucc_power power = mcucc_power_of_e(x);
    return mcucc_opaque(1.0f + power.rest) * mcucc_bits_float(power.exponent);
}

MCUCC_INLINE float mcucc_normal_expm1f(float x) {
    const struct mcucc_power power = mcucc_power_of_e(x);
    const float scale = mcucc_bits_float(power.exponent);
    return scale * power.rest + mcucc_opaque(scale - 1.0f);
}

/* The limit of a rising function on the side of x, or NaN. */
MCUCC_INLINE float mcucc_limit(float x, float low, float high) {
    return MCUCC_COMPARE(x, <, 0.0f) ? low : MCUCC_COMPARE(x, >, 0.0f) ? high : x;
}

MCUCC_INLINE float mcucc_expf(float x) {
    if (MCUCC_LIKELY(mcucc_is_within(x, 87.0f))) return mcucc_normal_expf(x);
    if (!mcucc_is_within(x, 104.0f)) return mcucc_limit(x, 0.0f, mcucc_infinity());
    /* 2^n as two factors, since it may not be a normal float itself. */
    const struct mcucc_power power = mcucc_power_of_e(x);
    const float factor = (x < 0.0f) ? 0x1p-64f : 0x1p64f;
    const uint32_t other = power.exponent - mcucc_float_bits(factor) + mcucc_float_bits(1.0f);
    return mcucc_opaque(mcucc_opaque(1.0f + power.rest) * mcucc_bits_float(other)) * factor;
}

MCUCC_INLINE float mcucc_expm1f(float x) {
    return mcucc_is_within(x, 87.0f) ? mcucc_normal_expm1f(x) : mcucc_expf(x) - 1.0f;
}

/* 2^x as scale * (even + odd) / (even - odd). A function that divides anyway gets this division for nothing. */
struct mcucc_ratio {
    float scale, even, odd;
};

/* For |x| below 126. It is the Pade approximant of degree 3, whose relative error is 6e-9. */
MCUCC_INLINE struct mcucc_ratio mcucc_power_of_two(float x) {
    const float rounder = 0x1.8p23f + 127.0f;
    const float rounded = mcucc_opaque(mcucc_opaque(x) + rounder);
    const float r = mcucc_opaque(x - mcucc_opaque(rounded - rounder));
    const float z = r * r;
    const float scale = mcucc_bits_float(mcucc_float_bits(rounded) << 23);
    return (struct mcucc_ratio){scale, z + 20.8136898f, r * (7.21347520f + z * 0.0577622650f)};
}

MCUCC_INLINE float mcucc_tanhf(float x) {
    if (MCUCC_UNLIKELY(!mcucc_is_within(x, 16.0f))) return mcucc_limit(x, -1.0f, 1.0f);
    const struct mcucc_ratio e = mcucc_power_of_two(x * 2.88539008f);
    const float less = mcucc_opaque(e.scale - 1.0f);
    const float more = mcucc_opaque(e.scale + 1.0f);
    return (less * e.even + more * e.odd) / (more * e.even + less * e.odd);
}

/* Rounding x / ln 2 gives it a relative error of up to 1e-7 |x| for a negative x. Below -80 it is 0. */
MCUCC_INLINE float mcucc_logisticf(float x) {
    if (MCUCC_UNLIKELY(!mcucc_is_within(x, 80.0f))) return mcucc_limit(x, 0.0f, 1.0f);
    const struct mcucc_ratio e = mcucc_power_of_two(x * -1.44269504f);
    const float below = mcucc_opaque(e.even - e.odd);
    return below / (below + e.scale * (e.even + e.odd));
}

/* 1 + z/3 + z^2/5 + ...: atanh(t) / t for z = t^2, and atan(t) / t for z = -t^2. */
MCUCC_INLINE float mcucc_odd_series(float z) {
    return 1.0f + z * (1.0f / 3 + z * (1.0f / 5 + z * (1.0f / 7 + z * (1.0f / 9 + z * (1.0f / 11)))));
}

static inline float mcucc_logf(float x) {
    const uint32_t magnitude = mcucc_magnitude_bits(x);
    if (magnitude == 0) return -mcucc_infinity();
    if (mcucc_float_bits(x) != magnitude) return mcucc_nan();
    if (magnitude >= MCUCC_INFINITY_BITS) return x;
    /* x = m * 2^n, with m within a factor of sqrt(2) of 1. */
    const int32_t boost = magnitude < mcucc_float_bits(0x1p-126f) ? 24 : 0;
    const uint32_t bits = mcucc_float_bits((boost != 0) ? x * 0x1p24f : x);
    const uint32_t root_half = 0x3f3504f3u;
    const int32_t exponent = (int32_t)(bits - root_half) >> 23;
    const float m = mcucc_bits_float(bits - ((uint32_t)exponent << 23));
    const float n = (float)(exponent - boost);
    const float t = (m - 1.0f) / (m + 1.0f);
    return n * MCUCC_LN2_HEAD + mcucc_opaque(2.0f * t * mcucc_odd_series(t * t) + n * MCUCC_LN2_TAIL);
}

/* Small whole powers are products, and so exact wherever they can be. Others are good to 2e-5. */
static inline float mcucc_powf(float x, float y) {
    const bool whole = MCUCC_COMPARE(mcucc_truncf(y), ==, y);
    if (whole && mcucc_fabsf(y) <= 32.0f) {
        float product = 1.0f;
        float square = (y < 0.0f) ? 1.0f / x : x;
        for (int32_t n = (int32_t)mcucc_fabsf(y); n != 0; n >>= 1) {
            if ((n & 1) != 0) product *= square;
            square *= square;
        }
        return product;
    }
    if ((x < 0.0f) && !whole) return mcucc_nan();
    const float magnitude = MCUCC_COMPARE(mcucc_fabsf(x), ==, 1.0f) ? 1.0f : mcucc_expf(y * mcucc_logf(mcucc_fabsf(x)));
    return whole && mcucc_truncf(0.5f * y) != 0.5f * y ? mcucc_copysignf(magnitude, x) : magnitude;
}

static inline float mcucc_atan2f(float y, float x) {
    const float run = mcucc_fabsf(x);
    const float rise = mcucc_fabsf(y);
    const float root_three = 1.73205081f;
    float t = (rise > run) ? run / rise : MCUCC_COMPARE(rise, !=, run) ? rise / run : (run > 0.0f) ? 1.0f : 0.0f;
    float angle = 0.0f;
    if (t > 2.0f - root_three) {
        t = (t * root_three - 1.0f) / (t + root_three);
        angle = MCUCC_PI / 6;
    }
    angle += t * mcucc_odd_series(-t * t);
    if (rise > run) angle = MCUCC_PI / 2 - angle;
    return mcucc_copysignf(mcucc_float_bits(x) >> 31 ? MCUCC_PI - angle : angle, y);
}

/* Abramowitz and Stegun's formula 7.1.26, whose absolute error is below 2e-7. */
MCUCC_INLINE float mcucc_erfcf(float x) {
    const float t = 1.0f / (1.0f + 0.3275911f * mcucc_fabsf(x));
    const float sum = 0.254829592f + t * (-0.284496736f + t * (1.421413741f + t * (-1.453152027f + t * 1.061405429f)));
    const float tail = mcucc_is_within(x, 9.0f) ? t * sum * mcucc_normal_expf(-x * x) : 0.0f * t;
    return (x < 0.0f) ? 2.0f - tail : tail;
}

/* A finite magnitude as digits * 2^(exponent - 150). The digits are below 2^24, and the exponent is at least 1. */
struct mcucc_float_parts {
    uint32_t digits;
    int32_t exponent;
};

MCUCC_INLINE struct mcucc_float_parts mcucc_float_parts(uint32_t magnitude) {
    const int32_t exponent = mcucc_max((int32_t)(magnitude >> 23), 1);
    return (struct mcucc_float_parts){magnitude - ((uint32_t)(exponent - 1) << 23), exponent};
}

/* Correctly rounded, with or without an FPU. */
#if defined(MCUCC_ARM_FPU)
MCUCC_INLINE float mcucc_sqrtf(float x) {
    /* GCC's builtin would call libm to set errno. */
    __asm__("vsqrt.f32 %0, %0" : "+t"(x));
    return x;
}
#else
static inline float mcucc_sqrtf(float x) {
    const uint32_t magnitude = mcucc_magnitude_bits(x);
    if (magnitude == 0) return x;
    if (mcucc_float_bits(x) != magnitude) return mcucc_nan();
    if (magnitude >= MCUCC_INFINITY_BITS) return x;
    struct mcucc_float_parts parts = mcucc_float_parts(magnitude);
    /* Brings the digits to between 1 and 4 in Q23, with an exponent that can be halved. */
    while ((parts.digits < MCUCC_LEADING_ONE) || ((parts.exponent & 1) == 0)) {
        parts.digits <<= 1;
        parts.exponent--;
    }
    /* Long division finds one bit of the root at a time: 24 bits, and one more to round by. */
    uint32_t rest = parts.digits << 1;
    uint32_t root = 0;
    for (uint32_t bit = 1u << 24; bit != 0; bit >>= 1) {
        if (rest >= 2 * root + bit) {
            rest -= 2 * root + bit;
            root += bit;
        }
        rest <<= 1;
    }
    return mcucc_bits_float(((uint32_t)((parts.exponent + 125) / 2) << 23) + ((root + 1) >> 1));
}
#endif

/* The exact remainder of x / y, with the sign of x. */
static inline float mcucc_fmodf(float x, float y) {
    const uint32_t x_bits = mcucc_magnitude_bits(x);
    const uint32_t y_bits = mcucc_magnitude_bits(y);
    if ((y_bits == 0) || (y_bits > MCUCC_INFINITY_BITS) || (x_bits >= MCUCC_INFINITY_BITS)) return mcucc_nan();
    if (x_bits < y_bits) return x;
    const struct mcucc_float_parts divisor = mcucc_float_parts(y_bits);
    struct mcucc_float_parts rest = mcucc_float_parts(x_bits);
    do {
        const int32_t shift = mcucc_min(rest.exponent - divisor.exponent, 8);
        rest.digits = (rest.digits << shift) % divisor.digits;
        rest.exponent -= shift;
    } while (rest.exponent > divisor.exponent);
    if (rest.digits == 0) return mcucc_copysignf(0.0f, x);
    while ((rest.digits < MCUCC_LEADING_ONE) && (rest.exponent > 1)) {
        rest.digits <<= 1;
        rest.exponent--;
    }
    return mcucc_copysignf(mcucc_bits_float(((uint32_t)(rest.exponent - 1) << 23) + rest.digits), x);
}

/* The angle of a finite magnitude from 1/2 up, less its whole turns, in steps of 2^-64 of a turn. */
static inline uint64_t mcucc_part_of_turn(uint32_t magnitude) {
    /* 1 / (2 pi), with the binary point after the first word. Only 96 of its bits matter for any one exponent: those
     * before them give whole turns, and those after them are too small. */
    static const uint32_t turns_per_radian[] = {0x00000000u, 0x28be60dbu, 0x9391054au, 0x7f09d5f4u,
                                                0x7d4d3770u, 0x36d8a566u, 0x4f10e410u, 0x7f9458eau};
    const struct mcucc_float_parts parts = mcucc_float_parts(magnitude);
    const int32_t first_bit = parts.exponent - 150 + 32;
    const uint32_t *words = &turns_per_radian[first_bit >> 5];
    const int32_t shift = first_bit & 31;
    uint64_t sum = 0;
    for (int32_t i = 0; i < 3; i++) {
        const uint32_t factor = (words[i] << shift) | (words[i + 1] >> 1 >> (31 - shift));
        const uint64_t product = (uint64_t)parts.digits * factor;
        sum = (i < 2) ? (sum << 32) + product : sum + (product >> 32);
    }
    return sum;
}

/* The sine of |x| plus some quarter turns. It is a series around the nearest multiple of a quarter turn. */
static inline float mcucc_shifted_sine(float x, uint32_t quarters) {
    const uint32_t magnitude = mcucc_magnitude_bits(x);
    if (magnitude >= MCUCC_INFINITY_BITS) return mcucc_nan();
    float angle = mcucc_bits_float(magnitude);
    if (magnitude > mcucc_float_bits(MCUCC_PI / 4)) {
        const uint64_t turn = mcucc_part_of_turn(magnitude);
        const uint32_t is_before = (uint32_t)(turn >> 61) & 1u;
        const uint64_t distance = (is_before != 0) ? 0 - (turn << 2) : turn << 2;
        quarters += (uint32_t)(turn >> 62) + is_before;
        angle = ((float)(uint32_t)(distance >> 32) + (float)(uint32_t)distance * 0x1p-32f) * (MCUCC_PI * 0x1p-33f);
        if (is_before != 0) angle = -angle;
    }
    const float z = angle * angle;
    const float value =
        (quarters & 1u) != 0
            ? 1.0f + z * (-0.5f + z * (1.0f / 24 + z * (-1.0f / 720 + z * (1.0f / 40320))))
            : angle + angle * z * (-1.0f / 6 + z * (1.0f / 120 + z * (-1.0f / 5040 + z * (1.0f / 362880))));
    return (quarters & 2u) != 0 ? -value : value;
}

MCUCC_INLINE float mcucc_sinf(float x) { return mcucc_shifted_sine(x, 2 * (mcucc_float_bits(x) >> 31)); }

MCUCC_INLINE float mcucc_cosf(float x) { return mcucc_shifted_sine(x, 1); }
