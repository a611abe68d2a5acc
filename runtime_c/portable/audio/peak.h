/* The greatest of some samples, or of their magnitudes. It is at least 0. */
#include "portable/core/unroll.h"

MCUCC_KERNEL void $kernel(const mcucc_s16 *samples, mcucc_f32 *output, int32_t count) {
    int32_t peak = 0;
    MCUCC_UNROLL
    for (int32_t i = 0; i < count; i++) {
        const int32_t sample = samples[i];
        peak = mcucc_max(peak, ($of_magnitudes && (sample < 0)) ? -sample : sample);
    }
    *output = (float)peak;
}
