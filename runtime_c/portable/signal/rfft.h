/* The spectra of real signals, each cut or padded with zeros to twice the points of `fft`. */
#include "portable/core/common.h"

struct $kernel {
    struct $fft fft;
    const $T *turns;
    int32_t samples;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const $T *input, $T *output, $T *spare, int32_t signals) {
    const int32_t length = 2 * p->fft.points;
    const int32_t samples = p->samples;
    for (; signals > 0; signals--) {
        for (int32_t i = 0; i < length; i++) output[2 * p->fft.places[i >> 1] + (i & 1)] = i < samples ? input[i] : 0;
        $fft(&p->fft, output, spare);

        /* Even samples went in as real parts, and odd ones as imaginary parts. */
        const $fft__t sums = $fft__shrink($fft__load(output), 2);
        $fft__store(output, ($fft__t){$number__add(sums.re, sums.im), 0});
        $fft__store(output + length, ($fft__t){$number__sub(sums.re, sums.im), 0});
        for (int32_t low = 2, high = length - 2; low <= high; low += 2) {
            const $fft__t a = $fft__shrink($fft__load(output + low), 2);
            const $fft__t b = $fft__shrink($fft__conjugate($fft__load(output + high)), 2);
            const $fft__t even = $fft__add(a, b);
            const $fft__t odd = $fft__turn($fft__sub(a, b), p->turns + low);
            output[low] = $number__half_sum(even.re, odd.re);
            output[low + 1] = $number__half_sum(even.im, odd.im);
            output[high] = $number__half_gap(even.re, odd.re);
            output[high + 1] = $number__half_gap(odd.im, even.im);
            high -= 2;
        }
        input += samples;
        output += length + 2;
    }
}
