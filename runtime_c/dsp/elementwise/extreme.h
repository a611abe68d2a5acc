/* MAXIMUM or MINIMUM, a word at a time. The right operand repeats after `period` elements. */
#include "dsp/simd.h"

struct $kernel {
    int32_t period;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const $T *left, const $T *right, $T *output, int32_t elements) {
    const int32_t lanes = 4 / (int32_t)sizeof *output;
    const int32_t period = mcucc_min(p->period, elements);
    for (const $T *const last = output + elements; output != last; right -= period) {
        for (const $T *const end = output + (period & -lanes); output != end; output += lanes) {
            const uint32_t a = mcucc_dsp_load((const int8_t *)left);
            const uint32_t b = mcucc_dsp_load((const int8_t *)right);
            uint32_t picked;
            __asm__("$compare %0, %1, %2\n\tsel %0, %3, %4"
                    : "=&r"(picked)
                    : "r"(a), "r"(b), "r"($is_max ? a : b), "r"($is_max ? b : a)
                    : "cc");
            mcucc_dsp_store((int8_t *)output, picked);
            left += lanes;
            right += lanes;
        }
        for (int32_t rest = period & (lanes - 1); rest != 0; rest--) {
            *output++ = ($T)($is_max ? mcucc_max(*left++, *right++) : mcucc_min(*left++, *right++));
        }
    }
}
