/* Adds up the leaves that an input reaches in decision trees. A leaf holds `width` scores.
   Floats are compared as integers in the same order, which needs no floating-point unit. */
#include "portable/core/float_math.h"

struct $kernel {
    int32_t rows, depth, scores, trees, width;
    const $Node *roots;        /* A node is a branch's number, or -1 less a leaf's. */
    const $Column *columns;    /* For each tree, the first score that it adds to. */
    const $Feature *features;  /* For each branch: twice the input's index, plus 1 if NaN goes to the first child. */
    const int32_t *thresholds; /* Values up to this one go to the first child. */
    const $Node *children;
    const float *leaves;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_f32 *input, mcucc_f32 *output) {
    for (int32_t row = 0; row < p->rows; row++) {
        mcucc_f32 *const scores = &output[row * p->scores];
        for (int32_t i = 0; i < p->scores; i++) {
            scores[i] = 0.0f;
        }
        for (int32_t tree = 0; tree < p->trees; tree++) {
            int32_t node = p->roots[tree];
            while (node >= 0) {
                const uint32_t feature = p->features[node];
                const uint32_t bits = mcucc_float_bits(input[(row * p->depth) + (int32_t)(feature >> 1)]);
                const int32_t size = (int32_t)(bits & 0x7fffffffu);
                const int32_t value = ((bits >> 31) != 0u) ? -size : size;
                const bool is_nan = size > (int32_t)MCUCC_INFINITY_BITS;
                const bool is_first = is_nan ? ((feature & 1u) != 0u) : (value <= p->thresholds[node]);
                node = p->children[(2 * node) + (is_first ? 0 : 1)];
            }
            const int32_t column = (int32_t)p->columns[tree];
            for (int32_t i = 0; i < p->width; i++) {
                scores[column + i] += p->leaves[((-1 - node) * p->width) + i];
            }
        }
    }
}
