/* Non-maximum suppression: keeps each candidate that no better one of its class overlaps too much. Each result is its
 * class, score, left, top, width and height, in the frame's pixels. Unused results are 0. */
#include "portable/nn/boxes.h"
#include "portable/vision/candidates.h"

struct $kernel {
    int32_t most;
    float most_overlap;
    float ratio[2], origin[2]; /* from the model's pixels to the frame's, for x and y */
    float low[2], high[2];     /* the part of the frame that the model sees */
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_s32 *list, mcucc_f32 *boxes, mcucc_s32 *found) {
    const mcucc_f32 *candidate = (const mcucc_f32 *)(list + 1);
    int32_t kept = 0;
    for (int32_t i = 0; i < (MCUCC_BOX_FLOATS * p->most); i++) boxes[i] = 0.0f;
    for (int32_t n = 0; (n < list[0]) && (kept < p->most); n++) {
        bool is_new = true;
        for (int32_t other = 0; is_new && (other < kept); other++) {
            const mcucc_f32 *box = boxes + (MCUCC_BOX_FLOATS * other);
            is_new = (box[0] != candidate[0]) || (mcucc_box_overlap(box + 2, candidate + 2) <= p->most_overlap);
        }
        if (is_new) {
            for (int32_t i = 0; i < MCUCC_BOX_FLOATS; i++) boxes[(MCUCC_BOX_FLOATS * kept) + i] = candidate[i];
            kept++;
        }
        candidate += MCUCC_BOX_FLOATS;
    }
    for (int32_t n = 0; n < kept; n++) {
        mcucc_f32 *edges = boxes + ((MCUCC_BOX_FLOATS * n) + 2);
        for (int32_t i = 0; i < 4; i++) {
            const int32_t axis = i % 2;
            edges[i] = mcucc_clampf((edges[i] * p->ratio[axis]) + p->origin[axis], p->low[axis], p->high[axis]);
        }
        edges[2] -= edges[0];
        edges[3] -= edges[1];
    }
    *found = kept;
}
