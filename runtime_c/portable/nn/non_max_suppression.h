/* Takes the box with the best score, drops those that overlap it too much, and repeats. With a `sigma` (soft
 * suppression), the scores of the remaining boxes also fall with their overlap. */
#include "portable/nn/boxes.h"

struct $kernel {
    int32_t count, most;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_f32 *boxes, const mcucc_f32 *scores,
                          const mcucc_f32 *most_overlap, const mcucc_f32 *least_score, mcucc_s32 *chosen,
                          mcucc_s32 *found, const mcucc_f32 *sigma, mcucc_f32 *chosen_scores, mcucc_f32 *candidates) {
    const float decay = sigma && *sigma > 0.0f ? -0.5f / *sigma : 0.0f;
    int32_t taken = 0;
    for (int32_t i = 0; i < p->count; i++) {
        candidates[i] = MCUCC_COMPARE(scores[i], >, *least_score) ? scores[i] : MCUCC_DROPPED;
    }
    for (; taken < p->most; taken++) {
        const int32_t best = mcucc_best_box(candidates, p->count);
        if (best < 0) break;
        chosen[taken] = best;
        if (sigma != NULL) chosen_scores[taken] = candidates[best];
        candidates[best] = MCUCC_DROPPED;
        for (int32_t i = 0; i < p->count; i++) {
            if (candidates[i] == MCUCC_DROPPED) continue;
            const float overlap = mcucc_box_overlap(boxes + 4 * i, boxes + 4 * best);
            if (decay < 0.0f) candidates[i] *= mcucc_expf(decay * overlap * overlap);
            if (overlap >= *most_overlap || candidates[i] <= *least_score) candidates[i] = MCUCC_DROPPED;
        }
    }
    *found = taken;
    for (; taken < p->most; taken++) {
        chosen[taken] = 0;
        if (sigma != NULL) chosen_scores[taken] = 0.0f;
    }
}
