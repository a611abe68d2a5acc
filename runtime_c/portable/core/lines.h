/* Lists the addresses of the input rows that a sliding window covers. The list is kept in scratch memory. */
#include "portable/core/window.h"

#if defined(MCUCC_HAS_ATTRIBUTES)
/* Scratch memory starts at a multiple of 4 bytes, even where a pointer takes 8. */
typedef const mcucc_s8 *MCUCC_ALIASING mcucc_line MCUCC_ALIGNED;
#else
typedef const mcucc_s8 *mcucc_line;
#endif

/* Fills `lines` for output row y, with null for a row in the padding. Returns true if no row is in the padding. */
MCUCC_INLINE bool mcucc_find_lines(const struct mcucc_axis *rows, int32_t y, const mcucc_s8 *input, int32_t ring,
                                   int32_t line_bytes, mcucc_line *lines) {
    const int32_t height = rows->input;
    const int32_t dilation = rows->dilation;
    const mcucc_line *end = lines + rows->kernel;
    int32_t row = mcucc_tap(rows, y, 0);
    int32_t slot = (row < 0) ? row : mcucc_ring_slot(row, ring);
    const bool inside = (row >= 0) && (row + (rows->kernel - 1) * dilation < height);
    do {
        while ((slot >= ring) && (row < height)) slot -= ring;
        *lines++ = ((uint32_t)row < (uint32_t)height) ? input + slot * line_bytes : NULL;
        row += dilation;
        slot += dilation;
    } while (lines != end);
    return inside;
}
