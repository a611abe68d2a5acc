/* A fused activation that is narrower than int8. It is rare, so it is a separate pass over the output. */
#include "dsp/simd.h"

MCUCC_KERNEL void mcucc_dsp_clamp(int8_t *values, int32_t count, int32_t low, int32_t high) {
    const uint32_t lows = (uint8_t)low * 0x01010101u;
    const uint32_t inverted_highs = (uint8_t)~high * 0x01010101u;
    for (; count >= 4; count -= 4) {
        mcucc_dsp_store(values, ~mcucc_dsp_max(~mcucc_dsp_max(mcucc_dsp_load(values), lows), inverted_highs));
        values += 4;
    }
    for (; count > 0; count--) {
        *values = (int8_t)mcucc_clamp(*values, low, high);
        values++;
    }
}

struct mcucc_dsp_activation {
    int8_t low, high;
    bool is_narrow;
};

MCUCC_INLINE void mcucc_dsp_activate(const struct mcucc_dsp_activation *p, int8_t *values, int32_t count) {
    if (p->is_narrow) mcucc_dsp_clamp(values, count, p->low, p->high);
}
