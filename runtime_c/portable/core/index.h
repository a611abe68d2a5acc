/* Indices that are known only at run time. */
#include "portable/core/common.h"

/* The axes that the parts of an index go along. */
struct mcucc_bounds {
    int32_t rank;
    const int32_t *sizes;
};

/* Takes the index along one more axis into a row-major position, unless it is out of range. */
MCUCC_INLINE bool mcucc_descend(const struct mcucc_bounds *bounds, int32_t axis, int64_t index, int32_t *position) {
    if (index < 0 || index >= bounds->sizes[axis]) return false;
    *position = *position * bounds->sizes[axis] + (int32_t)index;
    return true;
}
