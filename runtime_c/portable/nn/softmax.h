/* Softmax of 8-bit values. */
#include "portable/core/reciprocal.h"

struct $kernel {
    int32_t depth;
    int32_t entries;
    const int32_t *exponentials; /* in Q31, by distance from the greatest value; those past `entries` count as 0 */
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const $T *input, $Out *output, int32_t vectors) {
    const int32_t depth = p->depth;
    const int32_t entries = p->entries;
    const int32_t *exponentials = p->exponentials;
    for (; vectors > 0; vectors--) {
        int32_t greatest = input[0];
        for (int32_t i = 1; i < depth; i++) greatest = mcucc_max(greatest, input[i]);

        uint32_t sum = 0; /* Q12.19. It stops at 4096, where every 8-bit result is 0. */
        for (int32_t i = 0; (i < depth) && (sum < 0x80000000u); i++) {
            if ((greatest - input[i]) < entries) sum += ((uint32_t)exponentials[greatest - input[i]] + 2048u) >> 12;
        }

        int32_t shift = 42 - $bits;
        for (; sum < 0x80000000u; sum <<= 1) shift--;
        const int32_t reciprocal = mcucc_reciprocal((int32_t)(sum >> 1));

        for (int32_t i = 0; i < depth; i++) {
            int32_t doubled = 0;
            if (((greatest - input[i]) < entries) && (shift < 31)) {
                doubled = mcucc_high_multiply(exponentials[greatest - input[i]], reciprocal) >> shift;
            }
            output[i] = ($Out)(mcucc_min((doubled + 1) >> 1, (1 << $bits) - 1) + $least);
        }
        input += depth;
        output += depth;
    }
}
