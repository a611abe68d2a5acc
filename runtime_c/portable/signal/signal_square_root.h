/* Square roots, rounded to the nearest and then shifted down. The root of a 32-bit value stays within 16 bits. */
#include "portable/core/common.h"

MCUCC_KERNEL void $kernel(const mcucc_u64 *input, const mcucc_s32 *shift, mcucc_u32 *output, int32_t count) {
    const int32_t bits = *shift & 31;
    for (int32_t i = 0; i < count; i++) {
        uint64_t rest = input[i];
        uint64_t root = 0;
        const uint32_t greatest = rest >> 32 ? UINT32_MAX : UINT16_MAX;
        uint64_t digit = rest >> 32 ? UINT64_C(1) << 62 : UINT64_C(1) << 30;
        while (digit > rest) digit >>= 2;
        for (; digit != 0u; digit >>= 2) {
            const uint64_t trial = root | digit;
            root >>= 1;
            if (trial <= rest) {
                rest -= trial;
                root |= digit;
            }
        }
        output[i] = ((uint32_t)root + ((rest > root) && (root < greatest))) >> bits;
    }
}
