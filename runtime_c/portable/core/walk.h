/* Turns the index of an element in a strided view into its offset in memory. Slices, transposes and broadcasts are all
 * such views. */
#include "portable/core/common.h"

/* `axes` has a size and a stride for each axis, from the innermost outwards. The last size is 0, for no bound. */
static inline int32_t mcucc_walk(const int32_t *axes, int32_t index) {
    int32_t offset = 0;
    for (; axes[0] != 0; axes += 2) {
        const int32_t outer = (int32_t)((uint32_t)index / (uint32_t)axes[0]);
        offset += (index - outer * axes[0]) * axes[1];
        index = outer;
    }
    return offset + index * axes[1];
}
