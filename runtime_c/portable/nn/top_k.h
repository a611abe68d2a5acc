/* The k greatest values of each vector and their indices, kept sorted by insertion. Of equal ones, the first wins. */
#include "portable/core/common.h"

MCUCC_KERNEL void $kernel(const $T *input, $T *values, $Index *indices, int32_t vectors, int32_t depth, int32_t k) {
    for (; vectors > 0; vectors--) {
        for (int32_t i = 0; i < depth; i++) {
            const $T value = *input++;
            int32_t place = mcucc_min(i, k);
            for (; (place > 0) && MCUCC_COMPARE(value, >, values[place - 1]); place--) {
                if (place < k) {
                    values[place] = values[place - 1];
                    indices[place] = indices[place - 1];
                }
            }
            if (place < k) {
                values[place] = value;
                indices[place] = ($Index)i;
            }
        }
        values += k;
        indices += k;
    }
}
