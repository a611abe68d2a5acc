/* How a quantised layer with weights reads its operands, and turns their sum of products into an output. */
#include "portable/core/fixed_point.h"
#include "portable/core/weights.h"

struct $kernel {
    int32_t input_zero_point, weight_zero_point, output_zero_point;
    int32_t low, high;    /* before the output's zero point is added */
    int32_t channel_mask; /* 0 if one multiplier and shift serve all channels */
    const int32_t *multipliers;
    const int8_t *shifts;
};

MCUCC_INLINE int32_t mcucc_centre_$variant(const struct $kernel *p, $T value) {
    return sizeof value == 1 ? value - p->input_zero_point : value;
}

MCUCC_INLINE int32_t mcucc_weight_$variant(const struct $kernel *p, const void *weights, int32_t i) {
    return mcucc_stored_$stored(weights, i) - ($asymmetric ? p->weight_zero_point : 0);
}

MCUCC_INLINE $Out mcucc_finish_$variant(const struct $kernel *p, $Sum sum, const void *bias, int32_t channel) {
    $Total total = ($Total)sum;
    if (bias != NULL) total += ((const $Total *)bias)[channel];
    const int32_t i = channel & p->channel_mask;
    const int32_t scaled = $requantize(($Signed)total, p->multipliers[i], p->shifts[i]);
    return ($Out)(mcucc_clamp(scaled, p->low, p->high) + p->output_zero_point);
}
