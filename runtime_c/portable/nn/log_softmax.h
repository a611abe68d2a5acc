/* The logarithm of the softmax of 8-bit values, in steps of 1/16 down from the greatest output. */
#include "portable/core/reciprocal.h"

struct $kernel {
    int32_t depth, entries;
    const int32_t *exponentials; /* in Q31, by distance from the greatest value; those past `entries` count as 0 */
    int32_t multiplier, shift;   /* take a distance to Q5.26 */
    int32_t radius;              /* greater distances give the least output */
};

/* The logarithm in Q5.26 of a Q12.19 value from 1 up, with TensorFlow Lite Micro's bits. The value is split into
 * 2^power and a Q31 `rest` from sqrt(1/2) to 1, around whose middle a rational function holds. */
static int32_t mcucc_logarithm_$variant(int32_t value) {
    const int32_t root_half = 1518500250;
    int32_t normal = value;
    int32_t exponent = 11;
    int32_t scaled = mcucc_high_multiply(value, root_half);
    int32_t headroom = 0;
    for (; normal < (1 << 30); normal <<= 1) exponent--;
    for (; scaled < (1 << 30); scaled <<= 1) headroom++;
    const int64_t whole = (int64_t)value << headroom;
    const int64_t half = 2 * (int64_t)mcucc_high_multiply(normal, root_half);
    const int64_t least = (whole < half) ? whole : half;
    const int32_t rest = (least < INT32_MAX) ? (int32_t)least : INT32_MAX;
    const int32_t power = mcucc_max(4 * exponent + 1, 4 * (12 - headroom) - 1) * (1 << 23);

    const int32_t middle = 1805811301;
    const int32_t mean = (int32_t)(((uint32_t)rest + (uint32_t)middle + 1) >> 1);
    const int32_t offset = 2 * (rest - middle);
    const int32_t square = mcucc_high_multiply(offset, offset);
    const int32_t numerator =
        mcucc_high_multiply(offset, rest) + mcucc_high_multiply(mcucc_high_multiply(offset, square), 117049297);
    const int32_t denominator =
        mcucc_high_multiply(mean, 1057819769 + offset + mcucc_high_multiply(127690142, square)) +
        mcucc_high_multiply(638450708, offset);
    const int32_t quotient =
        mcucc_high_multiply(mcucc_rounding_shift(numerator, 6), mcucc_reciprocal((denominator >> 1) + (1 << 30)));
    return 2 * (mcucc_high_multiply(power, 1488522236) + quotient);
}

MCUCC_KERNEL void $kernel(const struct $kernel *p, const $T *input, $T *output, int32_t vectors) {
    for (const int32_t depth = p->depth; vectors > 0; vectors--) {
        int32_t greatest = input[0];
        for (int32_t i = 1; i < depth; i++) greatest = mcucc_max(greatest, input[i]);

        uint64_t sum = 0;
        for (int32_t i = 0; i < depth; i++) {
            if (greatest - input[i] < p->entries) sum += ((uint32_t)p->exponentials[greatest - input[i]] + 2048u) >> 12;
        }
        int32_t logarithm = 0;
        for (; sum > INT32_MAX; sum >>= 1) logarithm += 46516320; /* ln 2 */
        logarithm = mcucc_min(logarithm + mcucc_logarithm_$variant((int32_t)sum), 1 << 30);

        for (int32_t i = 0; i < depth; i++) {
            int32_t scaled = -(1 << 30);
            if (greatest - input[i] <= p->radius) {
                scaled = mcucc_max(scaled, mcucc_requantize(input[i] - greatest, p->multiplier, p->shift));
            }
            output[i] = ($T)($greatest + mcucc_clamp(mcucc_rounding_shift(scaled - logarithm, 22), -255, 0));
        }
        input += depth;
        output += depth;
    }
}
