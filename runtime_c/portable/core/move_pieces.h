/* A copy or a move that stops after `most` bytes, a multiple of 4. `done` counts the bytes, and is 0 again at the end.
 */
#include "portable/core/move.h"

MCUCC_KERNEL void mcucc_move_pieces(const void *source, void *target, int32_t bytes, int32_t most, uint32_t *done) {
    const mcucc_u8 *from = source;
    mcucc_u8 *to = target;
    const int32_t left = bytes - (int32_t)*done;
    if (((uintptr_t)to - (uintptr_t)from) < (uintptr_t)bytes) {
        /* The target starts inside the source, so the last piece goes first. */
        const int32_t start = ((left - 1) / most) * most;
        mcucc_move(from + start, to + start, left - start);
        *done = (start == 0) ? 0u : (uint32_t)(bytes - start);
    } else {
        mcucc_copy(from + *done, to + *done, mcucc_min(left, most));
        *done = (left <= most) ? 0u : (*done + (uint32_t)most);
    }
}
