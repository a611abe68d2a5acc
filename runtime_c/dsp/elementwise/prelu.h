/* PRELU of up to four int8 elements, with TFLM's own steps. An element is split into its part above zero and its part
 * below. One of them is 0 and stays 0, so both can be scaled and added without a branch. */
#include "dsp/elementwise/scale.h"

struct $kernel {
    uint32_t left, right; /* minus each zero point, in both halves */
    int32_t gain, zero_point;
    struct mcucc_dsp_scale above, below;
};

MCUCC_INLINE int8_t mcucc_dsp_bend(const struct $kernel *p, int16_t positive, int16_t negative, int16_t slope) {
    const int32_t sum = mcucc_dsp_add_scaled(p->zero_point, positive * (int16_t)p->gain, &p->above);
    return mcucc_dsp_saturate(mcucc_dsp_add_scaled(sum, negative * slope, &p->below));
}

/* Takes two elements as halfwords, and stores them two bytes apart. */
MCUCC_INLINE void mcucc_dsp_bend_pair(const struct $kernel *p, uint32_t a, uint32_t b, int8_t *output, bool both) {
    uint32_t positive;
    __asm__("usat16 %0, #15, %1" : "=r"(positive) : "r"(a) : "cc");
    const uint32_t negative = a ^ positive;
    output[0] = mcucc_dsp_bend(p, (int16_t)positive, (int16_t)negative, (int16_t)b);
    if (both) output[2] = mcucc_dsp_bend(p, (int16_t)(positive >> 16), (int16_t)(negative >> 16), (int16_t)(b >> 16));
}

MCUCC_INLINE void $kernel(const struct $kernel *p, uint32_t a, uint32_t b, int8_t *output, bool all_four) {
    mcucc_dsp_bend_pair(p, mcucc_dsp_add_even(p->left, a), mcucc_dsp_add_even(p->right, b), output, all_four);
    if (all_four)
        mcucc_dsp_bend_pair(p, mcucc_dsp_add_odd(p->left, a), mcucc_dsp_add_odd(p->right, b), output + 1, true);
}
