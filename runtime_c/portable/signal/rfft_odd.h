/* The spectra of real signals, each cut or padded with zeros to the points of `fft`, which are an odd number.
 * The samples cannot be paired up, so each signal is transformed as complex points, in `spare`. */
#include "portable/core/common.h"

struct $kernel {
    struct $fft fft;
    int32_t samples;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const $T *input, $T *output, $T *spare, int32_t signals) {
    const int32_t length = p->fft.points;
    const int32_t samples = p->samples;
    for (; signals > 0; signals--) {
        for (int32_t i = 0; i < length; i++) {
            $fft__store(spare + 2 * p->fft.places[i], ($fft__t){i < samples ? input[i] : 0, 0});
        }
        $fft(&p->fft, spare, spare + 2 * length);
        for (int32_t i = 0; i <= length; i++) output[i] = spare[i];
        input += samples;
        output += length + 1;
    }
}
