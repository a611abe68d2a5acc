/* The greatest values of four channels, or their sums over at most 256 pixels. */
#include "dsp/activation.h"

struct MCUCC_ALIASING mcucc_dsp_pooled {
    uint32_t even, odd; /* the sums, as halfwords; the greatest values are the bytes of `even` */
};

MCUCC_INLINE struct mcucc_dsp_pooled mcucc_dsp_pool_start(bool averages) {
    return (struct mcucc_dsp_pooled){averages ? 0 : 0x80808080u, 0};
}

MCUCC_INLINE void mcucc_dsp_pool_take(bool averages, struct mcucc_dsp_pooled *p, uint32_t bytes) {
    if (averages) {
        p->even = mcucc_dsp_add_even(p->even, bytes);
        p->odd = mcucc_dsp_add_odd(p->odd, bytes);
    } else {
        p->even = mcucc_dsp_max(p->even, bytes);
    }
}

/* Takes in `count` pixels that are `step` bytes apart. */
MCUCC_INLINE void mcucc_dsp_pool_run(bool averages, struct mcucc_dsp_pooled *p, const int8_t *pixels, int32_t count,
                                     int32_t step) {
    int32_t left = count * step;
    if (count & 1) mcucc_dsp_pool_take(averages, p, mcucc_dsp_load(pixels + (left -= step)));
    while (left) {
        left -= 2 * step;
        const uint32_t a = mcucc_dsp_load(pixels + left);
        const uint32_t b = mcucc_dsp_load(pixels + step + left);
        mcucc_dsp_pool_take(averages, p, a);
        mcucc_dsp_pool_take(averages, p, b);
    }
}

MCUCC_INLINE int8_t mcucc_dsp_mean(int16_t sum, int32_t size) {
    return (int8_t)((sum > 0 ? sum + (size >> 1) : sum - (size >> 1)) / size);
}

MCUCC_INLINE void mcucc_dsp_pool_store(bool averages, struct mcucc_dsp_pooled p, int32_t size, int8_t *output) {
    if (averages) {
        output[0] = mcucc_dsp_mean((int16_t)p.even, size);
        output[2] = mcucc_dsp_mean((int16_t)(p.even >> 16), size);
        output[1] = mcucc_dsp_mean((int16_t)p.odd, size);
        output[3] = mcucc_dsp_mean((int16_t)(p.odd >> 16), size);
    } else {
        mcucc_dsp_store(output, p.even);
    }
}
