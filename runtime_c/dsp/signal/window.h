/* Multiplies each frame by a window, shifts it right by $shift and saturates it, two samples to a word. */
#include "portable/core/unroll.h"

MCUCC_KERNEL void $kernel(const mcucc_u32 *input, const mcucc_u32 *window, mcucc_u32 *output, int32_t pairs,
                          int32_t frames) {
    for (; frames > 0; frames--) {
        MCUCC_UNROLL
        for (int32_t i = 0; i < pairs; i++) {
            uint32_t low;
            uint32_t high;
            __asm__("smulbb %0, %2, %3\n\t"
                    "smultt %1, %2, %3\n\t"
                    "ssat %0, #16, %0, asr #$shift\n\t"
                    "ssat %1, #16, %1, asr #$shift\n\t"
                    "pkhbt %1, %0, %1, lsl #16"
                    : "=&r"(low), "=r"(high)
                    : "r"(input[i]), "r"(window[i]));
            output[i] = high;
        }
        input += pairs;
        output += pairs;
    }
}
