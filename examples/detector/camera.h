/* What main.c needs of a camera's driver. */
#include <stdbool.h>
#include <stdint.h>

/* Waits for a frame to begin. Returns false if there will be no more. */
bool camera_start_frame(void);

/* Waits for the next row of RGB565 pixels, which lasts until the next call. */
const uint16_t *camera_next_row(void);
