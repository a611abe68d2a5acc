/* Cuts each line of samples into overlapping frames. A frame is the first `size` samples of `kept` old ones followed by
 * `step` new ones. */
#include "portable/core/common.h"

struct $kernel {
    int32_t lines, steps, step, kept, size, period;
};

/* `counters` has the steps until a frame is valid, and whether the history must yet be filled with the first step. */
MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_s16 *input, mcucc_s16 *output, mcucc_u8 *valid,
                          mcucc_s16 *history, mcucc_s32 *counters) {
    const int32_t step = p->step;
    const int32_t kept = p->kept;
    const int32_t size = p->size;
    int32_t wait = 0;
    *valid = 1;
    for (int32_t line = 0; line < p->lines; line++) {
        for (int32_t i = 0; counters[1] && (i < kept); i++) history[i] = (i < step) ? input[i] : history[i - step];
        wait = counters[0];
        for (int32_t frame = 0; frame < p->steps; frame++) {
            for (int32_t i = 0; i < size; i++) {
                output[i] = (int16_t)(wait ? 0 : (i < kept) ? history[i] : input[i - kept]);
            }
            for (int32_t i = step; i < kept + step; i++) history[i - step] = (i < kept) ? history[i] : input[i - kept];
            if (wait != 0) *valid = 0;
            wait = (wait ? wait : p->period) - 1;
            input += step;
            output += size;
        }
        history += kept;
    }
    counters[0] = wait;
    counters[1] = 0;
}
