/* Helpers for non-maximum suppression. A box is two opposite corners, each y before x. */
#include "portable/core/float_math.h"

/* The score of a box that is no longer a candidate. */
#define MCUCC_DROPPED (-MCUCC_INFINITY)

/* The first box with the highest score, or -1 if all are dropped. */
static inline int32_t mcucc_best_box(const mcucc_f32 *scores, int32_t count) {
    int32_t best = -1;
    float highest = MCUCC_DROPPED;
    for (int32_t i = 0; i < count; i++) {
        if (MCUCC_COMPARE(scores[i], >, highest)) {
            highest = scores[i];
            best = i;
        }
    }
    return best;
}

/* Intersection over union. */
static inline float mcucc_box_overlap(const mcucc_f32 *a, const mcucc_f32 *b) {
    float area_a = 1.0f;
    float area_b = 1.0f;
    float shared = 1.0f;
    for (int32_t axis = 0; axis < 2; axis++) {
        const float a_low = mcucc_fminf(a[0], a[2]);
        const float a_high = mcucc_fmaxf(a[0], a[2]);
        const float b_low = mcucc_fminf(b[0], b[2]);
        const float b_high = mcucc_fmaxf(b[0], b[2]);
        area_a *= a_high - a_low;
        area_b *= b_high - b_low;
        shared *= mcucc_fmaxf(mcucc_fminf(a_high, b_high) - mcucc_fmaxf(a_low, b_low), 0.0f);
        a++;
        b++;
    }
    return shared > 0.0f
               ? mcucc_divf(shared, mcucc_opaque(mcucc_opaque(area_a) + mcucc_opaque(area_b)) - mcucc_opaque(shared))
               : 0.0f;
}
