/* Replaces one item of a list. Returns false, and writes nothing, if the index is out of range. */
#include "portable/core/copy.h"

struct $kernel {
    int32_t length, item_bytes;
};

MCUCC_KERNEL bool $kernel(const struct $kernel *p, const void *item, const mcucc_s32 *index, mcucc_u8 *list) {
    const bool is_inside = (*index >= 0) && (*index < p->length);
    if (is_inside) {
        mcucc_copy(item, &list[*index * p->item_bytes], p->item_bytes);
    }
    return is_inside;
}
