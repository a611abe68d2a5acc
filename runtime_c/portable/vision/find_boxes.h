/* Lists the boxes of a YOLO model's output whose score reaches the threshold. A box's fields are its centre, its size,
 * perhaps its objectness, and a score for each class. They become floats only if the stored scores are high enough. */
#include "portable/vision/candidates.h"

struct $kernel {
    int32_t rows, columns, anchors, classes;
    int32_t row_step, column_step, anchor_step, field_step;
    int32_t capacity, is_first;
    $Bound least; /* a stored score below this cannot reach the threshold */
    float threshold, scale, zero_point, score_unit;
    float unit[2];       /* the pixels that 1 stands for in a box's centre: those of a cell, if there is a grid */
    const float *shapes; /* each anchor's width and height */
};

MCUCC_INLINE float $kernel__real(const struct $kernel *p, $Value stored) {
    return mcucc_opaque(mcucc_opaque((float)stored - p->zero_point) * p->scale);
}

MCUCC_INLINE float $kernel__probability(const struct $kernel *p, $Value stored) {
    const float real = $kernel__real(p, stored);
    return ($has_grid != 0) ? mcucc_logisticf(real) : mcucc_fminf(real * p->score_unit, 1.0f);
}

/* Sets the box's two edges along one axis, 0 for x and 1 for y. `cell` is its place in the grid along that axis. */
static void $kernel__edges(const struct $kernel *p, const $Value *fields, int32_t axis, int32_t cell, int32_t anchor,
                           float *box) {
    float centre = $kernel__real(p, fields[axis * p->field_step]);
    float size = $kernel__real(p, fields[(axis + 2) * p->field_step]);
    if ($has_grid == 0) {
        size *= p->unit[axis];
    } else if ($is_darknet != 0) {
        centre = (float)cell + mcucc_logisticf(centre);
        size = mcucc_expf(size) * p->shapes[(2 * anchor) + axis];
    } else {
        const float root = 2.0f * mcucc_logisticf(size);
        centre = ((float)cell - 0.5f) + (2.0f * mcucc_logisticf(centre));
        size = root * root * p->shapes[(2 * anchor) + axis];
    }
    box[2 + axis] = (centre * p->unit[axis]) - (0.5f * size);
    box[4 + axis] = (centre * p->unit[axis]) + (0.5f * size);
}

/* Sets the box's class and score, and returns whether that reaches the threshold. */
MCUCC_INLINE bool $kernel__score(const struct $kernel *p, const $Value *fields, float *box) {
    const int32_t step = p->field_step;
    if (($has_objectness != 0) && (fields[4 * step] < p->least)) return false;
    const $Value *scores = fields + ((4 + $has_objectness) * step);
    int32_t best = 0;
    for (int32_t i = 1; i < p->classes; i++) {
        if (scores[i * step] > scores[best * step]) best = i;
    }
    if (scores[best * step] < p->least) return false;
    box[0] = (float)best;
    box[1] = $kernel__probability(p, scores[best * step]);
    if ($has_objectness != 0) box[1] *= $kernel__probability(p, fields[4 * step]);
    return MCUCC_COMPARE(box[1], >=, p->threshold);
}

MCUCC_KERNEL void $kernel(const struct $kernel *p, const $Value *input, mcucc_s32 *list) {
    if (p->is_first != 0) list[0] = 0;
    for (int32_t y = 0; y < p->rows; y++) {
        for (int32_t x = 0; x < p->columns; x++) {
            const $Value *cell = input + ((y * p->row_step) + (x * p->column_step));
            for (int32_t anchor = 0; anchor < p->anchors; anchor++) {
                const $Value *fields = cell + (anchor * p->anchor_step);
                float box[MCUCC_BOX_FLOATS];
                if ($kernel__score(p, fields, box)) {
                    $kernel__edges(p, fields, 0, x, anchor, box);
                    $kernel__edges(p, fields, 1, y, anchor, box);
                    mcucc_add_candidate(list, p->capacity, box);
                }
            }
        }
    }
}
