/* A detector's best boxes so far: their number in one word, and then the boxes by falling score. */
#include "portable/core/float_math.h"

/* A box is six floats: its class, its score, and its left, top, right and bottom in the model's pixels. */
#define MCUCC_BOX_FLOATS 6

MCUCC_INLINE mcucc_f32 *mcucc_candidate(mcucc_s32 *list, int32_t index) {
    return (mcucc_f32 *)(list + (1 + (MCUCC_BOX_FLOATS * index)));
}

/* It goes after those of the same score. If the list is full, the worst box falls out. */
static void mcucc_add_candidate(mcucc_s32 *list, int32_t capacity, const float *box) {
    int32_t slot = list[0];
    list[0] = mcucc_min(slot + 1, capacity);
    while ((slot > 0) && (mcucc_candidate(list, slot - 1)[1] < box[1])) {
        for (int32_t i = 0; (slot < capacity) && (i < MCUCC_BOX_FLOATS); i++) {
            mcucc_candidate(list, slot)[i] = mcucc_candidate(list, slot - 1)[i];
        }
        slot--;
    }
    for (int32_t i = 0; (slot < capacity) && (i < MCUCC_BOX_FLOATS); i++) mcucc_candidate(list, slot)[i] = box[i];
}
