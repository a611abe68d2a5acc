/* Rotary position embedding: rotates pairs of a vector's elements by angles that depend on the vector's position. */
#include "portable/core/walk.h"

struct $kernel {
    int32_t vectors, depth;
    int32_t step, partner; /* from one pair to the next, and from its first element to its second */
    const int32_t *angles;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_f32 *input, const mcucc_f32 *sines,
                          const mcucc_f32 *cosines, mcucc_f32 *output) {
    for (int32_t vector = 0; vector < p->vectors; vector++) {
        const int32_t angles = mcucc_walk(p->angles, vector);
        for (int32_t pair = 0; pair < p->depth / 2; pair++) {
            const int32_t i = pair * p->step;
            const int32_t j = i + p->partner;
            const float x = input[i];
            const float y = input[j];
            output[i] = x * cosines[angles + i] - y * sines[angles + i];
            output[j] = x * sines[angles + j] + y * cosines[angles + j];
        }
        input += p->depth;
        output += p->depth;
    }
}
