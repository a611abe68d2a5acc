/* Which of a camera's pixels make each of the model's, along one axis. */
#include "portable/core/common.h"

#define MCUCC_WEIGHT_BITS 22
#define MCUCC_HALF_WEIGHT 0x200000

struct mcucc_camera_taps {
    int32_t start, stop;    /* outputs outside these are black */
    int32_t most;           /* the weights that are stored for each output */
    const uint16_t *spans;  /* for each output from `start`, its first input and their number */
    const int32_t *weights; /* they add up to 1 << MCUCC_WEIGHT_BITS */
};

/* The brightness of a colour, by ITU-R BT.601. */
MCUCC_INLINE int32_t mcucc_luma(const int32_t *rgb) {
    return ((19595 * rgb[0]) + (38470 * rgb[1]) + (7471 * rgb[2]) + 0x8000) >> 16;
}
