/* Copies forwards, so the target may overlap the source if it does not start after it. Small C libraries copy byte by
 * byte, which is why this is not memmove. */
#include "portable/core/common.h"

MCUCC_KERNEL void mcucc_copy(const void *source, void *target, int32_t bytes) {
    const mcucc_u8 *from = source;
    mcucc_u8 *to = target;
#if defined(__GNUC__) && defined(__ARM_FEATURE_MVE)
    /* Helium copies 16 bytes at a time at any alignment, and cuts the last vector short by itself. */
    __asm__ volatile("wlstp.8 lr, %2, 2f\n"
                     "1: vldrb.8 q0, [%0], #16\n"
                     "vstrb.8 q0, [%1], #16\n"
                     "letp lr, 1b\n"
                     "2:"
                     : "+r"(from), "+r"(to)
                     : "r"(bytes)
                     : "lr", "q0", "memory");
#else
    if ((((uintptr_t)from | (uintptr_t)to) & 3u) == 0u) {
        const mcucc_u32 *words_from = source;
        mcucc_u32 *words_to = target;
        for (; bytes >= 16; bytes -= 16) {
            const uint32_t a = words_from[0];
            const uint32_t b = words_from[1];
            const uint32_t c = words_from[2];
            const uint32_t d = words_from[3];
            words_to[0] = a;
            words_to[1] = b;
            words_to[2] = c;
            words_to[3] = d;
            words_from += 4;
            words_to += 4;
        }
        from = (const mcucc_u8 *)words_from;
        to = (mcucc_u8 *)words_to;
    }
    for (int32_t i = 0; i < bytes; i++) to[i] = from[i];
#endif
}
