/* Lists the objects in a FOMO model's grid of scores. Cells of one class that reach the threshold and touch, even at
 * a corner, are one object. Its box encloses them, and its score is their best. */
#include "portable/vision/candidates.h"

struct $kernel {
    int32_t rows, columns, classes;
    int32_t cell_step, class_step;
    int32_t capacity;
    $Bound least; /* the least stored score that reaches the threshold */
    float scale, zero_point;
    float unit[2]; /* a cell's width and height in pixels */
};

/* Fills in the score and the edges of the object that has this cell, and takes its cells off `is_open`. */
static void $kernel__grow(const struct $kernel *p, const $Value *scores, int32_t seed, mcucc_u8 *is_open,
                          mcucc_u16 *waiting, float *box) {
    int32_t edges[4] = {p->columns, p->rows, 0, 0};
    int32_t count = 1;
    $Value best = scores[seed * p->cell_step];
    waiting[0] = (uint16_t)seed;
    is_open[seed] = 0;
    while (count > 0) {
        count--;
        const int32_t cell = waiting[count];
        const int32_t y = cell / p->columns;
        const int32_t x = cell - (y * p->columns);
        if (scores[cell * p->cell_step] > best) best = scores[cell * p->cell_step];
        edges[0] = mcucc_min(edges[0], x);
        edges[1] = mcucc_min(edges[1], y);
        edges[2] = mcucc_max(edges[2], x + 1);
        edges[3] = mcucc_max(edges[3], y + 1);
        for (int32_t row = mcucc_max(y - 1, 0); row < mcucc_min(y + 2, p->rows); row++) {
            for (int32_t column = mcucc_max(x - 1, 0); column < mcucc_min(x + 2, p->columns); column++) {
                const int32_t neighbour = (row * p->columns) + column;
                if (is_open[neighbour] != 0u) {
                    is_open[neighbour] = 0;
                    waiting[count] = (uint16_t)neighbour;
                    count++;
                }
            }
        }
    }
    box[1] = mcucc_opaque((float)best - p->zero_point) * p->scale;
    for (int32_t i = 0; i < 4; i++) box[2 + i] = (float)edges[i] * p->unit[i % 2];
}

MCUCC_KERNEL void $kernel(const struct $kernel *p, const $Value *input, mcucc_s32 *list, mcucc_u8 *is_open,
                          mcucc_u16 *waiting) {
    const int32_t cells = p->rows * p->columns;
    list[0] = 0;
    for (int32_t label = 0; label < p->classes; label++) {
        const $Value *scores = input + ((label + 1) * p->class_step); /* after the background's */
        for (int32_t cell = 0; cell < cells; cell++) {
            is_open[cell] = MCUCC_COMPARE(scores[cell * p->cell_step], >=, p->least) ? 1u : 0u;
        }
        for (int32_t cell = 0; cell < cells; cell++) {
            if (is_open[cell] != 0u) {
                float box[MCUCC_BOX_FLOATS];
                box[0] = (float)label;
                $kernel__grow(p, scores, cell, is_open, waiting, box);
                mcucc_add_candidate(list, p->capacity, box);
            }
        }
    }
}
