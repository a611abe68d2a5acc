/* The post-processing of an SSD detector: it decodes boxes, and applies non-maximum suppression. A box is decoded only
 * once it is the best candidate left, which saves RAM. */
#include "portable/nn/boxes.h"

struct $kernel {
    int32_t count, box_columns, score_columns, classes;
    int32_t most, classes_per_box;
    int32_t picks;    /* the most boxes that one round of suppression keeps */
    int32_t by_class; /* whether each class has a round of its own */
    float least_score, most_overlap, scales[4];
    float boxes[2], scores[2], anchors[2]; /* scale and zero point */
};

MCUCC_INLINE float $kernel__real(float stored, const float *quantization) {
    return mcucc_opaque(mcucc_opaque(stored - quantization[1]) * quantization[0]);
}

/* The score of one class in one box. An extra first column, if there is one, is the background's and is skipped. */
MCUCC_INLINE float $kernel__score(const struct $kernel *p, const $Score *scores, int32_t box, int32_t label) {
    return $kernel__real(scores[(box + 1) * p->score_columns - p->classes + label], p->scores);
}

/* The class that ranks next after `previous` in a box, or first if that is -1. */
static int32_t $kernel__next_class(const struct $kernel *p, const $Score *scores, int32_t box, int32_t previous) {
    const $Score *row = scores + ((box + 1) * p->score_columns - p->classes);
    int32_t best = -1;
    for (int32_t i = 0; i < p->classes; i++) {
        const bool follows =
            (previous < 0) || (row[i] < row[previous]) || ((row[i] == row[previous]) && (i > previous));
        if (follows && ((best < 0) || (row[i] > row[best]))) best = i;
    }
    return mcucc_max(best, 0);
}

/* Finds the best box that overlaps none of those `kept` too much, and puts it after them. -1 if there is none. */
static int32_t $kernel__pick(const struct $kernel *p, const $Box *codes, const $Box *anchors, mcucc_f32 *candidates,
                             mcucc_f32 *kept, int32_t count) {
    mcucc_f32 *box = kept + 4 * count;
    for (;;) {
        const int32_t best = mcucc_best_box(candidates, p->count);
        if (best < 0) return -1;
        candidates[best] = MCUCC_DROPPED;
        for (int32_t axis = 0; axis < 2; axis++) {
            const $Box *code = codes + best * p->box_columns + axis;
            const $Box *anchor = anchors + 4 * best + axis;
            const float size = $kernel__real(anchor[2], p->anchors);
            const float shift = $kernel__real(code[0], p->boxes) / p->scales[axis] * size;
            const float half = 0.5f * mcucc_expf($kernel__real(code[2], p->boxes) / p->scales[axis + 2]) * size;
            const float centre = $kernel__real(anchor[0], p->anchors) + shift;
            box[axis] = centre - half;
            box[axis + 2] = centre + half;
        }
        int32_t other = 0;
        while ((other < count) && (mcucc_box_overlap(box, kept + 4 * other) <= p->most_overlap)) other++;
        if (other == count) return best;
    }
}

MCUCC_KERNEL void $kernel(const struct $kernel *p, const $Box *codes, const $Score *scores, const $Box *anchors,
                          mcucc_f32 *boxes, mcucc_f32 *labels, mcucc_f32 *best_scores, mcucc_f32 *found,
                          mcucc_f32 *candidates, mcucc_f32 *kept) {
    const int32_t slots = p->most * p->classes_per_box;
    const int32_t ranks = p->by_class ? 1 : mcucc_min(p->classes_per_box, p->classes);
    int32_t taken = 0;
    for (int32_t i = 0; i < slots; i++) labels[i] = best_scores[i] = 0.0f;
    for (int32_t i = 0; i < 4 * slots; i++) boxes[i] = 0.0f;

    for (int32_t pass = 0; pass < (p->by_class ? p->classes : 1); pass++) {
        for (int32_t i = 0; i < p->count; i++) {
            const float score =
                $kernel__score(p, scores, i, p->by_class ? pass : $kernel__next_class(p, scores, i, -1));
            candidates[i] = MCUCC_COMPARE(score, >=, p->least_score) ? score : MCUCC_DROPPED;
        }
        for (int32_t n = 0; n < p->picks; n++) {
            const int32_t box = $kernel__pick(p, codes, anchors, candidates, kept, n);
            if (box < 0) break;
            int32_t slot = taken * p->classes_per_box;
            if (p->by_class) { /* Worse boxes of earlier classes move down, and the last may fall out. */
                const float score = $kernel__score(p, scores, box, pass);
                for (slot = taken; (slot > 0) && (best_scores[slot - 1] < score); slot--) {
                    if (slot == p->most) continue;
                    labels[slot] = labels[slot - 1];
                    best_scores[slot] = best_scores[slot - 1];
                    for (int32_t i = 4 * slot; i < 4 * slot + 4; i++) boxes[i] = boxes[i - 4];
                }
                if (slot == p->most) break;
            }
            for (int32_t rank = 0, label = -1; rank < ranks; rank++) {
                label = p->by_class ? pass : $kernel__next_class(p, scores, box, label);
                labels[slot] = (float)label;
                best_scores[slot] = $kernel__score(p, scores, box, label);
                for (int32_t i = 0; i < 4; i++) boxes[4 * slot + i] = kept[4 * n + i];
                slot++;
            }
            taken = mcucc_min(taken + 1, p->most);
        }
    }
    *found = (float)taken;
}
