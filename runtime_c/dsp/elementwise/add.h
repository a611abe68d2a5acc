/* ADD with TFLM's own steps, for the few scales at which linear_add.h cannot give its results. */
#include "dsp/elementwise/scale.h"

struct $kernel {
    int32_t left_zero_point, right_zero_point, zero_point;
    struct mcucc_dsp_scale left, right, scale;
};

MCUCC_INLINE void $kernel(const struct $kernel *p, uint32_t a, uint32_t b, int8_t *output, bool all_four) {
    for (int32_t i = 0; i < (all_four ? 4 : 1); i++) {
        const int32_t left = mcucc_dsp_add_scaled(0, ((int8_t)a - p->left_zero_point) * (1 << 20), &p->left);
        const int32_t sum = mcucc_dsp_add_scaled(left, ((int8_t)b - p->right_zero_point) * (1 << 20), &p->right);
        output[i] = mcucc_dsp_saturate(mcucc_dsp_add_scaled(p->zero_point, sum, &p->scale));
        a >>= 8;
        b >>= 8;
    }
}
