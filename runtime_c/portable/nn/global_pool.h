/* Pooling over a whole image, which may arrive a few rows at a time. The call with the last pixel writes the output. */
#include "portable/core/common.h"

struct $kernel {
    int32_t height, width, channels;
    $Sum low, high;
    $fields
};

MCUCC_INLINE $Sum mcucc_global_combine_$variant($Sum total, $Sum value) { return $combine; }

MCUCC_KERNEL void $kernel(const struct $kernel *p, const $T *input, $Sum *totals, $T *output, int32_t first,
                          int32_t count) {
    const int32_t channels = p->channels;
    const int32_t pixels = count * p->width;
    if (first == 0) {
        for (int32_t channel = 0; channel < channels; channel++) totals[channel] = $start;
    }

    int32_t channel = 0;
    for (; channel + 4 <= channels; channel += 4) {
        $Sum *block = totals + channel;
        $Sum a = block[0];
        $Sum b = block[1];
        $Sum c = block[2];
        $Sum d = block[3];
        const $T *pixel = input + channel;
        const $T *last = pixel + (pixels - 1) * channels;
        for (;; pixel += channels) {
            const $Sum e = pixel[0];
            const $Sum f = pixel[1];
            const $Sum g = pixel[2];
            const $Sum h = pixel[3];
            a = mcucc_global_combine_$variant(a, e);
            b = mcucc_global_combine_$variant(b, f);
            c = mcucc_global_combine_$variant(c, g);
            d = mcucc_global_combine_$variant(d, h);
            if (pixel == last) break;
        }
        block[0] = a;
        block[1] = b;
        block[2] = c;
        block[3] = d;
    }
    for (channel = channels & ~3; channel < channels; channel++) {
        for (int32_t i = 0; i < pixels; i++) {
            totals[channel] = mcucc_global_combine_$variant(totals[channel], input[i * channels + channel]);
        }
    }

    if (first + count < p->height) return;
    for (channel = 0; channel < channels; channel++) {
        const $Sum total = totals[channel];
        const $Sum size = ($Sum)(p->height * p->width);
        const $Sum result = $result;
        (void)size;
        output[channel] = ($T)(MCUCC_COMPARE(result, <, p->low)    ? p->low
                               : MCUCC_COMPARE(result, >, p->high) ? p->high
                                                                   : result);
    }
}
