/* How a float layer with weights reads its operands, and turns their sum of products into an output. */
#include "portable/core/weights.h"

struct $kernel {
    float low, high;
    int32_t channel_mask; /* 0 if one scale serves all channels */
    const float *scales;  /* of weights that are stored as integers */
};

MCUCC_INLINE float mcucc_centre_$variant(const struct $kernel *p, float value) {
    (void)p;
    return value;
}

MCUCC_INLINE float mcucc_weight_$variant(const struct $kernel *p, const void *weights, int32_t i) {
    (void)p;
    return (float)mcucc_stored_$stored(weights, i);
}

MCUCC_INLINE float mcucc_finish_$variant(const struct $kernel *p, float sum, const void *bias, int32_t channel) {
    if ($scaled) sum *= p->scales[channel & p->channel_mask];
    if (bias != NULL) sum += ((const mcucc_f32 *)bias)[channel];
    return MCUCC_COMPARE(sum, <, p->low) ? p->low : MCUCC_COMPARE(sum, >, p->high) ? p->high : sum;
}
