/* ADD or MUL of int8 values by an estimate in fixed point that is never too low. If its fraction is above the most that
 * it can be too high, its whole part is TFLM's result less `low`. */
#include "portable/core/common.h"

struct $kernel {
    int32_t terms[3]; /* for ADD, each operand's factor; for MUL, their zero points and the product's factor */
    int32_t constant, low, span;
};

/* Goes from a negative index up to 0. Stops before an element whose estimate leaves doubt, and gives its index. */
MCUCC_KERNEL int32_t $kernel(const struct $kernel *p, const mcucc_s8 *left, const mcucc_s8 *right, mcucc_s8 *output,
                             int32_t index) {
    const struct $kernel own = *p;
    const mcucc_s8 *a = left + index;
    const mcucc_s8 *b = right + index;
    output += index;
    do {
        const int32_t value = $multiplies ? (*a - own.terms[0]) * (*b - own.terms[1]) * own.terms[2]
                                          : (*a * own.terms[0]) + (*b * own.terms[1]);
        const int32_t estimate = value + own.constant;
        if (!((uint32_t)estimate & ((1u << $fraction_bits) - (1u << $margin_bits)))) break;
        *output++ = (mcucc_s8)(mcucc_clamp(estimate >> $fraction_bits, 0, own.span) + own.low);
        b++;
    } while (++a != left);
    return (int32_t)(a - left);
}
