/* A fused activation that is narrower than int8. It is rare, so it is a pass of its own and costs the others nothing.
 */
#include "dsp/simd.h"

MCUCC_KERNEL void mcucc_dsp_clamp(int8_t *values, int32_t count, int32_t low, int32_t high) {
    const uint32_t lows = (uint8_t)low * 0x01010101u, inverted_highs = (uint8_t)~high * 0x01010101u;
    for (; count >= 4; count -= 4, values += 4)
        mcucc_dsp_store(values, ~mcucc_dsp_max(~mcucc_dsp_max(mcucc_dsp_load(values), lows), inverted_highs));
    for (; count > 0; count--, values++) *values = (int8_t)mcucc_clamp(*values, low, high);
}

struct mcucc_dsp_activation {
    int8_t low, high;
    bool is_narrow;
};

MCUCC_INLINE void mcucc_dsp_activate(const struct mcucc_dsp_activation *p, int8_t *values, int32_t count) {
    if (p->is_narrow) mcucc_dsp_clamp(values, count, p->low, p->high);
}
