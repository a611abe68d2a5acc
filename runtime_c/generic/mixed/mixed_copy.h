/* Copies one pixel of $channels channels into a band. */
#include "dsp/widen.h"
#include "portable/core/unroll.h"

MCUCC_INLINE void $kernel(const $T *pixel, $Value *band) {
    enum { BYTES = $channels * sizeof *pixel, WIDENS = sizeof *band > sizeof *pixel };
    const mcucc_u32 *const from = (const void *)pixel;
    mcucc_u32 *const to = (void *)band;
    if (BYTES % 4 != 0) {
        MCUCC_UNROLL
        for (int32_t i = 0; i < $channels; i++) band[i] = pixel[i];
    } else if (WIDENS && $is_signed) {
        (void)mcucc_dsp_widen((const void *)pixel, BYTES / 4, to, 1);
    } else if (WIDENS) {
        MCUCC_UNROLL
        for (int32_t i = 0; i < BYTES / 4; i++) {
            const uint32_t bytes = from[i];
            to[2 * i] = bytes & 0x00FF00FFu;
            to[2 * i + 1] = (bytes >> 8) & 0x00FF00FFu;
        }
    } else {
        MCUCC_UNROLL
        for (int32_t i = 0; i < BYTES / 4; i++) to[i] = from[i];
    }
}
