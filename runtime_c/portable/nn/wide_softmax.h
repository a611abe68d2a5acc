/* Softmax of int16 values, through two interpolated tables. */
#include "portable/core/fixed_point.h"
#include "portable/core/interpolate.h"

struct $kernel {
    int32_t depth;
    int32_t multiplier, shift;   /* convert a distance from the greatest value to steps of 10/65535 */
    int32_t radius;              /* greater distances count as this one */
    const int16_t *exponentials; /* from -10 to 0 */
    const int16_t *reciprocals;  /* from 1 to 2 */
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_s16 *input, mcucc_s16 *output, int32_t vectors) {
    for (const int32_t depth = p->depth; vectors > 0; vectors--) {
        int32_t greatest = input[0];
        for (int32_t i = 1; i < depth; i++) greatest = mcucc_max(greatest, input[i]);

        uint32_t sum = 0;
        for (int32_t i = 0; i < depth; i++) {
            const int32_t steps = mcucc_requantize(mcucc_max(input[i] - greatest, -p->radius), p->multiplier, p->shift);
            output[i] = (int16_t)mcucc_interpolate(p->exponentials, mcucc_max(steps + INT16_MAX, INT16_MIN));
            sum += (uint16_t)output[i];
        }

        int32_t shift = 30;
        for (; sum < 0x40000000u; sum <<= 1) shift--;
        const int32_t position = (int32_t)((sum + (1 << 13)) >> 14) - (3 << 15);
        const int32_t reciprocal = mcucc_interpolate(p->reciprocals, mcucc_min(position, INT16_MAX));
        for (int32_t i = 0; i < depth; i++) {
            output[i] = (int16_t)mcucc_min((output[i] * reciprocal + (1 << (shift - 1))) >> shift, INT16_MAX);
        }
        input += depth;
        output += depth;
    }
}
