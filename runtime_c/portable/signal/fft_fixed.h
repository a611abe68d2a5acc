/* The arithmetic of a $bits-bit FFT. Sums wrap, and each stage divides by its radix so that they seldom do. */
#include "portable/core/common.h"

typedef int$bits__t $kernel__t;

MCUCC_INLINE $kernel__t $kernel__add($kernel__t a, $kernel__t b) { return ($kernel__t)((uint32_t)a + (uint32_t)b); }

MCUCC_INLINE $kernel__t $kernel__sub($kernel__t a, $kernel__t b) { return ($kernel__t)((uint32_t)a - (uint32_t)b); }

MCUCC_INLINE $kernel__t $kernel__half_sum($kernel__t a, $kernel__t b) {
    return ($kernel__t)((int32_t)((uint32_t)a + (uint32_t)b) >> 1);
}

MCUCC_INLINE $kernel__t $kernel__half_gap($kernel__t a, $kernel__t b) {
    return ($kernel__t)((int32_t)((uint32_t)a - (uint32_t)b) >> 1);
}

/* a * u + b * v, rounded once, for fractions u and v above -1. */
MCUCC_INLINE $kernel__t $kernel__dot($kernel__t a, int32_t u, $kernel__t b, int32_t v) {
    return ($kernel__t)(((int$wide__t)a * u + (int$wide__t)b * v + (1 << ($bits - 2))) >> ($bits - 1));
}

MCUCC_INLINE $kernel__t $kernel__shrink($kernel__t x, int32_t radix) {
    return $kernel__dot(x, INT$bits__MAX / radix, 0, 0);
}

/* The last step of an inverse transform. The stages have divided by the length already. */
MCUCC_INLINE $kernel__t $kernel__normalize($kernel__t x, int32_t length) {
    (void)length;
    return x;
}

MCUCC_INLINE $kernel__t $kernel__mul($kernel__t a, int32_t u) { return $kernel__dot(a, u, 0, 0); }
