/* Drops the oldest slot and appends the input. It returns true once in every `period` calls, when the layers after it
 * should run. */
#include "portable/core/copy.h"

struct $kernel {
    int32_t bytes, slot, period;
};

MCUCC_KERNEL bool $kernel(const struct $kernel *p, const mcucc_s8 *input, mcucc_s8 *slots, mcucc_s32 *countdown) {
    mcucc_copy(slots + p->slot, slots, p->bytes - p->slot);
    mcucc_copy(input, slots + (p->bytes - p->slot), p->slot);
    if (--*countdown) return false;
    *countdown = p->period;
    return true;
}
