/* The int16 spectra of real signals, for a length that is a power of 2. It takes the steps of portable/signal/rfft.h
 * and rounds alike, with a complex number in each word. The first stage has a radix of $radix, and the others of 4. */
#include "dsp/signal/pairs.h"
#include "portable/core/unroll.h"

struct $kernel {
    int32_t points, pairs;  /* the complex points, and how many of them a signal fills */
    const uint16_t *places; /* where the butterfly of each input point goes */
    const uint32_t *twiddles, *turns;
};

/* Each stage divides by its radix, as a product with 32767 / radix in Q15. */
MCUCC_INLINE uint32_t $kernel__shrink(uint32_t pair, uint32_t radix) {
    return mcucc_pair_times(pair, 2u * (INT16_MAX / radix));
}

MCUCC_INLINE void $kernel__butterfly(mcucc_u32 *z, int32_t gap, uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
    const uint32_t even = mcucc_sadd16(a, c);
    const uint32_t even_gap = mcucc_ssub16(a, c);
    const uint32_t odd = mcucc_sadd16(b, d);
    const uint32_t odd_gap = mcucc_ssub16(b, d);
    z[0] = mcucc_sadd16(even, odd);
    z[gap] = mcucc_ssax(even_gap, odd_gap);
    z[2 * gap] = mcucc_ssub16(even, odd);
    z[3 * gap] = mcucc_sasx(even_gap, odd_gap);
}

MCUCC_INLINE uint32_t $kernel__point(const mcucc_u32 *input, int32_t index, int32_t pairs) {
    return (index < pairs) ? $kernel__shrink(input[index], $radix) : 0u;
}

/* Its twiddles are all 32767, which changes no value that has been shrunk. */
MCUCC_KERNEL void $kernel__first_stage(const struct $kernel *p, const mcucc_u32 *input, mcucc_u32 *z) {
    const uint16_t *places = p->places;
    const int32_t pairs = p->pairs;
    const int32_t gap = p->points / $radix;
    for (int32_t i = 0; i < gap; i++) {
        mcucc_u32 *to = z + places[i];
        const uint32_t a = $kernel__shrink(input[i], $radix);
        const uint32_t b = $kernel__point(input, i + gap, pairs);
        if ($radix == 2) {
            to[0] = mcucc_sadd16(a, b);
            to[1] = mcucc_ssub16(a, b);
        } else {
            const uint32_t c = $kernel__point(input, i + 2 * gap, pairs);
            $kernel__butterfly(to, 1, a, b, c, $kernel__point(input, i + 3 * gap, pairs));
        }
    }
}

/* One group of `gap` butterflies, each with three twiddles. */
MCUCC_INLINE void $kernel__group(mcucc_u32 *z, int32_t gap, const uint32_t *twiddles) {
    const mcucc_u32 *end = z + gap;
    do {
        const uint32_t b = mcucc_pair_turn($kernel__shrink(z[gap], 4), twiddles[0]);
        const uint32_t c = mcucc_pair_turn($kernel__shrink(z[2 * gap], 4), twiddles[1]);
        const uint32_t d = mcucc_pair_turn($kernel__shrink(z[3 * gap], 4), twiddles[2]);
        $kernel__butterfly(z, gap, $kernel__shrink(z[0], 4), b, c, d);
        twiddles += 3;
    } while (++z != end);
}

/* Each stage has a loop of its own, since a constant gap leaves the registers to the arithmetic. */
MCUCC_KERNEL void $kernel__later_stages(mcucc_u32 *points, const uint32_t *twiddles) {
    MCUCC_UNROLL
    for (int32_t stage = 0; stage < $stages; stage++) {
        const int32_t gap = $radix << (2 * stage);
        for (mcucc_u32 *z = points; z != points + ($radix << (2 * $stages)); z += 4 * gap) {
            $kernel__group(z, gap, twiddles);
        }
        twiddles += 3 * gap;
    }
}

/* Even samples went in as real parts, and odd ones as imaginary parts. */
MCUCC_KERNEL void $kernel__separate(mcucc_u32 *low, mcucc_u32 *high, const uint32_t *turns) {
    const uint32_t sums = $kernel__shrink(*low, 2);
    *low = (sums + (sums >> 16)) & 0xFFFFu;
    *high = (sums - (sums >> 16)) & 0xFFFFu;
    do {
        const uint32_t first = *++low;
        const uint32_t last = *--high;
        const uint32_t a = $kernel__shrink(first, 2);
        const uint32_t b = $kernel__shrink(mcucc_pkhbt(last, mcucc_ssub16(0, last)), 2);
        const uint32_t even = mcucc_sadd16(a, b);
        const uint32_t odd = mcucc_pair_turn(mcucc_ssub16(a, b), *turns++);
        *low = mcucc_shadd16(even, odd);
        *high = mcucc_pkhbt(mcucc_shsub16(even, odd), mcucc_shsub16(odd, even));
    } while (low != high);
}

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_u32 *input, mcucc_u32 *output, int32_t signals) {
    for (; signals > 0; signals--) {
        $kernel__first_stage(p, input, output);
        $kernel__later_stages(output, p->twiddles);
        $kernel__separate(output, output + p->points, p->turns);
        input += p->pairs;
        output += p->points + 1;
    }
}
