/* Prints the objects in each of a camera's frames. No frame is ever whole in RAM. */
#include <stdio.h>

#include "camera.h"
#include "detector.h"

int main(void) {
    static detector_arena_t arena;
    while (camera_start_frame()) {
        int status = DETECTOR_RUNNING;
        for (int y = 0; status == DETECTOR_RUNNING; y++) status = detector_push_row(&arena, y, camera_next_row());
        if (status != 0) return 1;
        printf("%d found\n", detector_detection_count(&arena));
        for (int i = 0; i < detector_detection_count(&arena); i++) {
            const detector_detection_t found = detector_detection(&arena, i);
            const int x = (int)(found.x + found.width / 2), y = (int)(found.y + found.height / 2);
            printf("  %s at %d,%d\n", detector_label(found.class_index), x, y);
        }
    }
    return 0;
}
