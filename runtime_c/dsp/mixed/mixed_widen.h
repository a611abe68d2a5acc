/* Widens one pixel of $channels 8-bit channels into a band, a word at a time. */
#include "dsp/widen.h"
#include "portable/core/unroll.h"

MCUCC_INLINE void $kernel(const $T *pixel, mcucc_s16 *band) {
    const mcucc_u32 *const from = (const void *)pixel;
    mcucc_u32 *const to = (void *)band;
    if ($unsigned) {
        MCUCC_UNROLL
        for (int32_t i = 0; i < $channels / 4; i++) {
            const uint32_t bytes = from[i];
            to[2 * i] = bytes & 0x00FF00FFu;
            to[2 * i + 1] = (bytes >> 8) & 0x00FF00FFu;
        }
    } else {
        (void)mcucc_dsp_widen((const void *)pixel, $channels / 4, to, 1);
    }
}
