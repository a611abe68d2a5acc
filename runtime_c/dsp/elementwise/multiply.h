/* MUL of up to four int8 elements, with TFLM's own steps. */
#include "dsp/elementwise/scale.h"

struct $kernel {
    uint32_t left, right; /* minus each zero point, in both halves */
    int32_t gain, zero_point;
    struct mcucc_dsp_scale scale;
};

MCUCC_INLINE int8_t mcucc_dsp_product(const struct $kernel *p, uint32_t a, uint32_t b) {
    return mcucc_dsp_saturate(mcucc_dsp_add_scaled(p->zero_point, (int16_t)a * (int16_t)b * p->gain, &p->scale));
}

MCUCC_INLINE void $kernel(const struct $kernel *p, uint32_t a, uint32_t b, int8_t *output, bool all_four) {
    const uint32_t even_a = mcucc_dsp_add_even(p->left, a);
    const uint32_t even_b = mcucc_dsp_add_even(p->right, b);
    output[0] = mcucc_dsp_product(p, even_a, even_b);
    if (!all_four) return;
    output[2] = mcucc_dsp_product(p, even_a >> 16, even_b >> 16);
    const uint32_t odd_a = mcucc_dsp_add_odd(p->left, a);
    const uint32_t odd_b = mcucc_dsp_add_odd(p->right, b);
    output[1] = mcucc_dsp_product(p, odd_a, odd_b);
    output[3] = mcucc_dsp_product(p, odd_a >> 16, odd_b >> 16);
}
