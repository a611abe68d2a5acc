/* Stands in for a camera in QEMU, by reading its rows from the file frames.rgb565. */
#include "camera.h"

#include <stdio.h>
#include <stdlib.h>

#include "detector.h"

static FILE *frames;

bool camera_start_frame(void) {
    if (frames == NULL) frames = fopen("frames.rgb565", "rb");
    if (frames == NULL) exit(2);
    return ungetc(getc(frames), frames) != EOF;
}

const uint16_t *camera_next_row(void) {
    static uint16_t row[DETECTOR_CAMERA_WIDTH];
    if (fread(row, sizeof row, 1, frames) != 1) exit(2);
    return row;
}
