/* Copies forwards, so the target may overlap the source if it does not start after it. Small C libraries copy byte by
 * byte, which is why this is not memmove. */
#include "portable/core/copy_run.h"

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
    if (MCUCC_HAS_UNALIGNED_WORDS) {
        mcucc_copy_run(from, to, bytes, 1);
        return;
    }
    if ((((uintptr_t)from | (uintptr_t)to) & 3u) == 0u) {
        mcucc_copy_run(from, to, bytes & ~3, 4);
        from += bytes & ~3;
        to += bytes & ~3;
        bytes &= 3;
    }
    for (int32_t i = 0; i < bytes; i++) to[i] = from[i];
#endif
}
