/* Copies between places that may overlap in any way. Both are word-aligned. */
#include "portable/core/copy.h"

MCUCC_KERNEL void mcucc_move(const void *source, void *target, int32_t bytes) {
    const mcucc_u8 *source_bytes = source;
    mcucc_u8 *target_bytes = target;
    if ((uintptr_t)target_bytes <= (uintptr_t)source_bytes) {
        mcucc_copy(source, target, bytes);
        return;
    }
    for (; (bytes & 31) != 0; bytes--) target_bytes[bytes - 1] = source_bytes[bytes - 1];
    const mcucc_u32 *from = (const mcucc_u32 *)source + (bytes >> 2);
    mcucc_u32 *to = (mcucc_u32 *)target + (bytes >> 2);
    while (to != target) {
        from -= 8;
        to -= 8;
        uint32_t a = from[4];
        uint32_t b = from[5];
        uint32_t c = from[6];
        uint32_t d = from[7];
        to[4] = a;
        to[5] = b;
        to[6] = c;
        to[7] = d;
        a = from[0];
        b = from[1];
        c = from[2];
        d = from[3];
        to[0] = a;
        to[1] = b;
        to[2] = c;
        to[3] = d;
    }
}
