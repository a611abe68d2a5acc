/* Copies one pixel of $channels channels into a band. */
#include "portable/core/unroll.h"

MCUCC_INLINE void $kernel(const $T *pixel, $Value *band) {
    enum { BYTES = $channels * sizeof *pixel };
    if (BYTES % 4 != 0 || sizeof *band != sizeof *pixel) {
        MCUCC_UNROLL
        for (int32_t i = 0; i < $channels; i++) band[i] = pixel[i];
    } else {
        const mcucc_u32 *const from = (const void *)pixel;
        mcucc_u32 *const to = (void *)band;
        MCUCC_UNROLL
        for (int32_t i = 0; i < BYTES / 4; i++) to[i] = from[i];
    }
}
