/* Checks indices that are known only at run time, and turns them into positions in a tensor. */
#include "portable/core/common.h"

/* The sizes of the axes that an index selects along. */
struct mcucc_bounds {
    int32_t rank;
    const int32_t *sizes;
};

/* Extends a row-major position by the index along the next axis. Returns false if that index is out of range. */
MCUCC_INLINE bool mcucc_descend(const struct mcucc_bounds *bounds, int32_t axis, int64_t index, int32_t *position) {
    if ((index < 0) || (index >= bounds->sizes[axis])) return false;
    *position = *position * bounds->sizes[axis] + (int32_t)index;
    return true;
}
