/* An operator that is one instruction, a vector at a time. The right operand repeats after `period` elements. */
#include "portable/core/common.h"

struct $kernel {
    int32_t period;
    $fields
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const $T *left, const $T *right, $T *output, int32_t elements) {
    const int32_t period = p->period;
    for (int32_t done = 0; done < elements; done += period) {
        const $T *a = left + done;
        const $T *b = right;
        $T *next = output + done;
        /* The clamp compares and moves, since VMAXNM and VMINNM would not leave a NaN as it is. */
        __asm__ volatile(".if $is_clamped\n"
                         "ldr lr, [%4, #4]\n"
                         "vdup.32 q2, lr\n"
                         "ldr lr, [%4, #8]\n"
                         "vdup.32 q3, lr\n"
                         ".endif\n"
                         "dlstp.$bits lr, %3\n"
                         "1: vldr$size.$bits q0, [%0], #16\n"
                         "vldr$size.$bits q1, [%1], #16\n"
                         "$instruction\n"
                         ".if $is_clamped\n"
                         "vpt.f32 gt, q2, q0\n"
                         "vmovt q0, q2\n"
                         "vpt.f32 gt, q0, q3\n"
                         "vmovt q0, q3\n"
                         ".endif\n"
                         "vstr$size.$bits q0, [%2], #16\n"
                         "letp lr, 1b"
                         : "+&r"(a), "+&r"(b), "+&r"(next)
                         : "r"(mcucc_min(period, elements - done)), "r"(p)
                         : "lr", "q0", "q1", "q2", "q3", "memory");
    }
}
