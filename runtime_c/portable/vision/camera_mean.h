/* Scales an RGB565 frame by area, where each output is the mean of $columns x $rows pixels or of one more either way.
 *
 * Whole pixels are added as they are, and their green bits a second time. Taking the second sum from the first leaves
 * red and blue, each with room above it for the carries of 32 pixels. Swapped bytes are not put back: their word holds,
 * from bit 0, green's high half, red, blue and green's low half, and the second sum takes the first and the third.
 *
 * Pillow rounds each pixel down as it widens it to 8 bits, so rounding the mean down stays within one level of its
 * result. */
#include "portable/core/unroll.h"
#include "portable/core/window.h"
#include "portable/vision/camera_taps.h"

struct $kernel {
    int32_t frame_width, width;
    struct mcucc_camera_taps across, down;
    uint32_t gains[8];  /* 255 / 31 and 255 / 63 over the number of pixels, in Q16, for each of the four sizes */
    const void *levels; /* 256 values, or so many for each channel */
    int32_t level_step; /* from one channel's to the next */
    int32_t black;      /* without `levels`, it is added to each level */
};

/* `level` is in Q16. Without a table, the value of black has been added to it, and the result wraps round. */
MCUCC_INLINE $Value $kernel__value(const struct $kernel *p, int32_t channel, uint32_t level) {
    const $Value *levels = p->levels;
    return ($has_table != 0) ? levels[(channel * p->level_step) + (int32_t)(level >> 16)] : ($Value)(level >> 16);
}

/* Adds the next pixel of each line to the two sums. */
MCUCC_INLINE void $kernel__add(const mcucc_u16 **lines, int32_t rows, uint32_t *sums) {
    MCUCC_UNROLL
    for (int32_t row = 0; row < rows; row++) {
        const uint32_t pixel = *lines[row];
        lines[row]++;
        sums[0] += pixel;
        sums[1] += pixel & (($is_swapped != 0) ? 0x1F07u : 0x07E0u);
    }
}

MCUCC_INLINE void $kernel__pixel(const struct $kernel *p, const mcucc_u16 **lines, int32_t rows, bool is_wide,
                                 $Value *output) {
    const uint32_t *gains = p->gains + ((4 * (rows - $rows)) + (is_wide ? 2 : 0));
    const uint32_t black = (uint32_t)p->black << 16;
    uint32_t sums[2] = {0, 0};
    MCUCC_UNROLL
    for (int32_t column = 0; column < $columns; column++) $kernel__add(lines, rows, sums);
    if (is_wide) $kernel__add(lines, rows, sums);
    const uint32_t rest = sums[0] - sums[1];
    const uint32_t red = ($is_swapped != 0) ? ((rest >> 3) & 0x03FFu) : (rest >> 11);
    const uint32_t green = ($is_swapped != 0) ? (((sums[1] & 0x00FFu) << 3) + (rest >> 13)) : (sums[1] >> 5);
    const uint32_t blue = ($is_swapped != 0) ? (sums[1] >> 8) : (rest & 0x07FFu);
    output[0] = $kernel__value(p, 0, (red * gains[0]) + black);
    output[1] = $kernel__value(p, 1, (green * gains[1]) + black);
    output[2] = $kernel__value(p, 2, (blue * gains[0]) + black);
}

/* If the outputs' widths repeat after a few, one turn of the loop makes them all and has no branch. Bit i of the
 * pattern is then set if output i is wide. Otherwise the pattern is -1. */
MCUCC_INLINE void $kernel__row(const struct $kernel *p, const mcucc_u16 *input, int32_t ring, int32_t top, int32_t rows,
                               $Value *output) {
    const int32_t pattern = $pattern;
    const uint16_t *span = p->across.spans;
    const $Value *end = output + (3 * (p->across.stop - p->across.start));
    const mcucc_u16 *lines[$rows + 1];
    int32_t slot = mcucc_ring_slot(top, ring);
    MCUCC_UNROLL
    for (int32_t row = 0; row < rows; row++) {
        lines[row] = input + ((slot * p->frame_width) + (int32_t)span[0]);
        slot = ((slot + 1) == ring) ? 0 : (slot + 1);
    }
    do {
        MCUCC_UNROLL
        for (int32_t i = 0; i < $period; i++) {
            const bool is_wide =
                (pattern < 0) ? ((int32_t)span[1] != $columns) : ((((uint32_t)pattern >> i) & 1u) != 0u);
            $kernel__pixel(p, lines, rows, is_wide, output);
            output += 3;
            span += 2;
        }
    } while (output != end);
}

MCUCC_INLINE void $kernel__blacken(const struct $kernel *p, $Value *output, int32_t start, int32_t stop) {
    for (int32_t x = start; x < stop; x++) {
        for (int32_t c = 0; c < 3; c++) output[(3 * x) + c] = $kernel__value(p, c, (uint32_t)p->black << 16);
    }
}

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_u16 *input, int32_t ring, $Value *output, int32_t first,
                          int32_t count) {
    for (int32_t y = first; y < (first + count); y++) {
        if ((y < p->down.start) || (y >= p->down.stop)) {
            $kernel__blacken(p, output, 0, p->width);
        } else {
            const uint16_t *span = p->down.spans + (2 * (y - p->down.start));
            $kernel__blacken(p, output, 0, p->across.start);
            $kernel__blacken(p, output, p->across.stop, p->width);
            if ((int32_t)span[1] == $rows) {
                $kernel__row(p, input, ring, span[0], $rows, output + (3 * p->across.start));
            } else {
                $kernel__row(p, input, ring, span[0], $rows + 1, output + (3 * p->across.start));
            }
        }
        output += 3 * p->width;
    }
}
