/* SQUARED_DIFFERENCE of up to four int8 elements, with TFLM's own steps. */
#include "dsp/elementwise/scale.h"
#include "portable/core/unroll.h"

struct $kernel {
    int32_t left_zero_point, right_zero_point, zero_point;
    struct mcucc_dsp_scale left, right, scale;
};

MCUCC_INLINE void $kernel(const struct $kernel *p, uint32_t a, uint32_t b, int8_t *output, bool all_four) {
    const int32_t count = all_four ? 4 : 1;
    MCUCC_UNROLL
    for (int32_t i = 0; i < count; i++) {
        const int32_t right = mcucc_dsp_add_scaled(0, ((int8_t)(b >> 8 * i) - p->right_zero_point) * 128, &p->right);
        const int32_t gap = mcucc_dsp_add_scaled(-right, ((int8_t)(a >> 8 * i) - p->left_zero_point) * 128, &p->left);
        output[i] = mcucc_dsp_saturate(mcucc_dsp_add_scaled(p->zero_point, gap * gap, &p->scale));
    }
}
