/* A complex FFT in place, by decimation in time. It rounds where KISS FFT does, and so gives TFLM's bits. */
#include "portable/core/common.h"

struct $kernel {
    int32_t points, inverse;
    const uint16_t *radices; /* of each stage, and then 0 */
    const uint16_t *places;  /* where each input point goes before the first stage */
    const $T *twiddles;
};

typedef struct {
    $number__t re, im;
} $kernel__t;

MCUCC_INLINE $kernel__t $kernel__load(const $T *z) { return ($kernel__t){z[0], z[1]}; }

MCUCC_INLINE void $kernel__store($T *z, $kernel__t a) {
    z[0] = a.re;
    z[1] = a.im;
}

MCUCC_INLINE $kernel__t $kernel__add($kernel__t a, $kernel__t b) {
    return ($kernel__t){$number__add(a.re, b.re), $number__add(a.im, b.im)};
}

MCUCC_INLINE $kernel__t $kernel__sub($kernel__t a, $kernel__t b) {
    return ($kernel__t){$number__sub(a.re, b.re), $number__sub(a.im, b.im)};
}

MCUCC_INLINE $kernel__t $kernel__conjugate($kernel__t a) { return ($kernel__t){a.re, $number__sub(0, a.im)}; }

MCUCC_INLINE $kernel__t $kernel__shrink($kernel__t a, int32_t radix) {
    return ($kernel__t){$number__shrink(a.re, radix), $number__shrink(a.im, radix)};
}

MCUCC_INLINE $kernel__t $kernel__scale($kernel__t a, $number__t u) {
    return ($kernel__t){$number__mul(a.re, u), $number__mul(a.im, u)};
}

MCUCC_INLINE $kernel__t $kernel__turn($kernel__t a, const $T *w) {
    return ($kernel__t){$number__dot(a.re, w[0], a.im, -w[1]), $number__dot(a.re, w[1], a.im, w[0])};
}

/* Stores a + ib and a - ib. */
MCUCC_INLINE void $kernel__cross($T *plus, $T *minus, $kernel__t a, $kernel__t b) {
    plus[0] = $number__sub(a.re, b.im);
    plus[1] = $number__add(a.im, b.re);
    minus[0] = $number__add(a.re, b.im);
    minus[1] = $number__sub(a.im, b.re);
}

/* Input `leg` of a butterfly whose points are `gap` values apart, and whose twiddles `angle`. */
MCUCC_INLINE $kernel__t $kernel__leg(const $T *z, int32_t gap, const $T *w, int32_t angle, int32_t leg, int32_t radix) {
    const $kernel__t a = $kernel__shrink($kernel__load(z + leg * gap), radix);
    return leg ? $kernel__turn(a, w + leg * angle) : a;
}

#define LEG(leg, radix) $kernel__leg(z, gap, p->twiddles, angle, leg, radix)

MCUCC_INLINE void $kernel__radix_2(const struct $kernel *p, $T *z, int32_t gap, int32_t angle) {
    const $kernel__t a = LEG(0, 2);
    const $kernel__t b = LEG(1, 2);
    $kernel__store(z, $kernel__add(a, b));
    $kernel__store(z + gap, $kernel__sub(a, b));
}

MCUCC_INLINE void $kernel__radix_3(const struct $kernel *p, $T *z, int32_t gap, int32_t angle) {
    const $kernel__t a = LEG(0, 3);
    const $kernel__t b = LEG(1, 3);
    const $kernel__t c = LEG(2, 3);
    const $kernel__t sum = $kernel__add(b, c);
    const $kernel__t half = {$number__half_sum(sum.re, 0), $number__half_sum(sum.im, 0)};
    const $number__t sine = p->twiddles[2 * (p->points / 3) + 1];
    $kernel__store(z, $kernel__add(a, sum));
    $kernel__cross(z + gap, z + 2 * gap, $kernel__sub(a, half), $kernel__scale($kernel__sub(b, c), sine));
}

MCUCC_INLINE void $kernel__radix_4(const struct $kernel *p, $T *z, int32_t gap, int32_t angle) {
    const $kernel__t a = LEG(0, 4);
    const $kernel__t b = LEG(1, 4);
    const $kernel__t c = LEG(2, 4);
    const $kernel__t d = LEG(3, 4);
    const $kernel__t even = $kernel__add(a, c);
    const $kernel__t odd = $kernel__add(b, d);
    const int32_t plus = p->inverse ? gap : 3 * gap;
    $kernel__store(z, $kernel__add(even, odd));
    $kernel__store(z + 2 * gap, $kernel__sub(even, odd));
    $kernel__cross(z + plus, z + (4 * gap - plus), $kernel__sub(a, c), $kernel__sub(b, d));
}

MCUCC_INLINE void $kernel__radix_5(const struct $kernel *p, $T *z, int32_t gap, int32_t angle) {
    const $kernel__t a = LEG(0, 5);
    const $kernel__t b = LEG(1, 5);
    const $kernel__t c = LEG(2, 5);
    const $kernel__t d = LEG(3, 5);
    const $kernel__t e = LEG(4, 5);
    const $kernel__t outer = $kernel__add(b, e);
    const $kernel__t inner = $kernel__add(c, d);
    const $kernel__t outer_gap = $kernel__sub(b, e);
    const $kernel__t inner_gap = $kernel__sub(c, d);
    const $T *u = p->twiddles + 2 * (p->points / 5);
    const $T *v = p->twiddles + 4 * (p->points / 5);
    $kernel__store(z, $kernel__add(a, $kernel__add(outer, inner)));
    $kernel__cross(z + gap, z + 4 * gap,
                   $kernel__add(a, $kernel__add($kernel__scale(outer, u[0]), $kernel__scale(inner, v[0]))),
                   $kernel__add($kernel__scale(outer_gap, u[1]), $kernel__scale(inner_gap, v[1])));
    $kernel__cross(z + 2 * gap, z + 3 * gap,
                   $kernel__add(a, $kernel__add($kernel__scale(outer, v[0]), $kernel__scale(inner, u[0]))),
                   $kernel__sub($kernel__scale(outer_gap, v[1]), $kernel__scale(inner_gap, u[1])));
}

#undef LEG

/* A butterfly of any radix, as a plain Fourier transform of its points. `spare` has room for them all. */
MCUCC_INLINE void $kernel__radix_any(const struct $kernel *p, $T *z, int32_t gap, int32_t angle, int32_t radix,
                                     $T *spare) {
    const int32_t circle = 2 * p->points;
    for (int32_t leg = 0; leg < radix; leg++) {
        $kernel__store(spare + 2 * leg, $kernel__shrink($kernel__load(z + leg * gap), radix));
    }
    for (int32_t bin = 0; bin < radix; bin++) {
        const int32_t step = angle + bin * (circle / radix);
        $kernel__t sum = $kernel__load(spare);
        int32_t twiddle = 0;
        for (int32_t leg = 1; leg < radix; leg++) {
            twiddle += step;
            if (twiddle >= circle) twiddle -= circle;
            sum = $kernel__add(sum, $kernel__turn($kernel__load(spare + 2 * leg), p->twiddles + twiddle));
        }
        $kernel__store(z + bin * gap, sum);
    }
}

/* `spare` holds as many points as the largest radix, if that is above 5, and is not used otherwise. */
MCUCC_KERNEL void $kernel(const struct $kernel *p, $T *points, $T *spare) {
    const int32_t values = 2 * p->points;
    int32_t gap = 2;
    for (const uint16_t *stage = p->radices; *stage; gap *= *stage++) {
        const int32_t radix = *stage;
        const int32_t span = gap * radix;
        const int32_t turn = 2 * (values / span);
        for (int32_t first = 0, angle = 0; first < gap; first += 2) {
            for (int32_t at = first; at < values; at += span) {
                if (radix == 4) $kernel__radix_4(p, points + at, gap, angle);
                if (radix == 2) $kernel__radix_2(p, points + at, gap, angle);
                if ($mixed && radix == 3) $kernel__radix_3(p, points + at, gap, angle);
                if ($mixed && radix == 5) $kernel__radix_5(p, points + at, gap, angle);
                if ($general && radix > 5) $kernel__radix_any(p, points + at, gap, angle, radix, spare);
            }
            angle += turn;
        }
    }
}
