/* The first $bins bins of the spectrum of $samples windowed samples, as magnitudes to the power $power. Pairs of
 * samples are the $points points of a complex FFT, whose first stage has a radix of $radix, and the others of 4. */
#include "portable/core/float_math.h"
#include "portable/core/unroll.h"

struct $kernel {
    const float *window;
    const uint16_t *places; /* where the butterfly of each input point goes */
    const float *twiddles, *turns;
};

typedef struct {
    float re, im;
} $kernel__t;

MCUCC_INLINE $kernel__t $kernel__load(const mcucc_f32 *z) { return ($kernel__t){z[0], z[1]}; }

MCUCC_INLINE $kernel__t $kernel__turn($kernel__t a, $kernel__t w) {
    return ($kernel__t){(a.re * w.re) - (a.im * w.im), (a.re * w.im) + (a.im * w.re)};
}

/* Its results are `gap` floats apart. */
MCUCC_INLINE void $kernel__butterfly(mcucc_f32 *z, int32_t gap, $kernel__t a, $kernel__t b, $kernel__t c,
                                     $kernel__t d) {
    const $kernel__t even = {a.re + c.re, a.im + c.im};
    const $kernel__t even_gap = {a.re - c.re, a.im - c.im};
    const $kernel__t odd = {b.re + d.re, b.im + d.im};
    const $kernel__t odd_gap = {b.re - d.re, b.im - d.im};
    z[0] = even.re + odd.re;
    z[1] = even.im + odd.im;
    z[gap] = even_gap.re + odd_gap.im;
    z[gap + 1] = even_gap.im - odd_gap.re;
    z[2 * gap] = even.re - odd.re;
    z[2 * gap + 1] = even.im - odd.im;
    z[3 * gap] = even_gap.re - odd_gap.im;
    z[3 * gap + 1] = even_gap.im + odd_gap.re;
}

/* Input `leg` of the first stage's butterfly that starts at sample `first`. Past the frame's end it is 0. */
MCUCC_INLINE $kernel__t $kernel__point(const mcucc_s16 *samples, const float *window, int32_t first, int32_t leg) {
    const int32_t gap = 2 * $points / $radix;
    const int32_t at = first + (leg * gap);
    const bool is_inside = ((leg + 1) * gap) <= $samples;
    $kernel__t point = {0.0f, 0.0f};
    if (is_inside || (at < $samples)) {
        point.re = (float)samples[at] * window[at];
        if (is_inside || ($samples % 2 == 0) || ((at + 1) < $samples)) {
            point.im = (float)samples[at + 1] * window[at + 1];
        }
    }
    return point;
}

MCUCC_KERNEL void $kernel__first_stage(const struct $kernel *p, const mcucc_s16 *samples, mcucc_f32 *z) {
    const float *window = p->window;
    const uint16_t *places = p->places;
    for (int32_t i = 0; i < 2 * $points / $radix; i += 2) {
        mcucc_f32 *to = z + (2 * *places++);
        const $kernel__t a = $kernel__point(samples, window, i, 0);
        const $kernel__t b = $kernel__point(samples, window, i, 1);
        if ($radix == 2) {
            to[0] = a.re + b.re;
            to[1] = a.im + b.im;
            to[2] = a.re - b.re;
            to[3] = a.im - b.im;
        } else {
            const $kernel__t c = $kernel__point(samples, window, i, 2);
            $kernel__butterfly(to, 2, a, b, c, $kernel__point(samples, window, i, 3));
        }
    }
}

/* The first butterfly of each group needs no twiddles. The others share theirs with those of the other groups. */
MCUCC_INLINE void $kernel__stage(mcucc_f32 *points, int32_t gap, const float *twiddles) {
    const int32_t groups = 2 * $points / (4 * gap);
    for (int32_t group = 0; group < groups; group++) {
        mcucc_f32 *z = points + (4 * gap * group);
        $kernel__butterfly(z, gap, $kernel__load(z), $kernel__load(z + gap), $kernel__load(z + 2 * gap),
                           $kernel__load(z + 3 * gap));
    }
    for (int32_t first = 2; first < gap; first += 2) {
        const float *w = twiddles + (3 * first);
        const $kernel__t u = {w[0], w[1]};
        const $kernel__t v = {w[2], w[3]};
        const $kernel__t x = {w[4], w[5]};
        for (int32_t group = 0; group < groups; group++) {
            mcucc_f32 *z = points + first + (4 * gap * group);
            const $kernel__t a = $kernel__load(z);
            const $kernel__t b = $kernel__load(z + gap);
            const $kernel__t c = $kernel__load(z + 2 * gap);
            const $kernel__t d = $kernel__load(z + 3 * gap);
            $kernel__butterfly(z, gap, a, $kernel__turn(b, u), $kernel__turn(c, v), $kernel__turn(d, x));
        }
    }
}

MCUCC_KERNEL void $kernel__later_stages(mcucc_f32 *points, const float *twiddles) {
    MCUCC_UNROLL
    for (int32_t stage = 0; stage < $stages; stage++) {
        const int32_t gap = 2 * ($radix << (2 * stage));
        $kernel__stage(points, gap, twiddles);
        twiddles += 3 * gap;
    }
}

MCUCC_INLINE float $kernel__magnitude(float re, float im) {
    const float power = (re * re) + (im * im);
    return ($power == 1) ? mcucc_sqrtf(power) : power;
}

/* Even samples went in as real parts, and odd ones as imaginary parts. */
MCUCC_KERNEL void $kernel__separate(const mcucc_f32 *z, const float *turns, mcucc_f32 *output) {
    output[0] = $kernel__magnitude(2.0f * (z[0] + z[1]), 0.0f);
    if ($bins > $points) output[$bins - 1] = $kernel__magnitude(2.0f * (z[0] - z[1]), 0.0f);
    for (int32_t low = 1; low < mcucc_min($bins, $points / 2 + 1); low++) {
        const int32_t high = $points - low;
        const $kernel__t a = $kernel__load(z + 2 * low);
        const $kernel__t b = $kernel__load(z + 2 * high);
        const $kernel__t turn = {turns[2 * low], turns[2 * low + 1]};
        const $kernel__t even = {a.re + b.re, a.im - b.im};
        const $kernel__t odd = $kernel__turn(($kernel__t){a.re - b.re, a.im + b.im}, turn);
        output[low] = $kernel__magnitude(even.re + odd.re, even.im + odd.im);
        if (($bins > $points / 2 + 1) && (high < $bins)) {
            output[high] = $kernel__magnitude(even.re - odd.re, even.im - odd.im);
        }
    }
}

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_s16 *samples, mcucc_f32 *points, mcucc_f32 *output) {
    $kernel__first_stage(p, samples, points);
    $kernel__later_stages(points, p->twiddles);
    $kernel__separate(points, p->turns, output);
}
