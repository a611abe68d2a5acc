/* Appends rows to a ring buffer. They overwrite its oldest rows, and `oldest` advances to the slot after them. */
#include "portable/core/copy.h"

struct $kernel {
    int32_t rows, new_rows, row_bytes;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_u8 *frame, mcucc_u8 *ring, mcucc_s32 *oldest) {
    int32_t slot = *oldest;
    for (int32_t row = 0; row < p->new_rows; row++) {
        mcucc_copy(frame + row * p->row_bytes, ring + slot * p->row_bytes, p->row_bytes);
        if (++slot == p->rows) slot = 0;
    }
    *oldest = slot;
}
