/* Real signals from their spectra. Even samples come out as real parts, and odd ones as imaginary parts. */
#include "portable/core/common.h"

struct $kernel {
    struct $fft fft;
    const $T *turns;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const $T *input, $T *output, $T *spare, int32_t signals) {
    const int32_t length = 2 * p->fft.points;
    for (; signals > 0; signals--) {
        const $fft__t sums = {$number__add(input[0], input[length]), $number__sub(input[0], input[length])};
        $fft__store(output, $fft__shrink(sums, 2));
        for (int32_t low = 2, high = length - 2; low <= high; low += 2) {
            const $fft__t a = $fft__shrink($fft__load(input + low), 2);
            const $fft__t b = $fft__shrink($fft__conjugate($fft__load(input + high)), 2);
            const $fft__t even = $fft__add(a, b);
            const $fft__t odd = $fft__turn($fft__sub(a, b), p->turns + low);
            $fft__store(output + 2 * p->fft.places[low >> 1], $fft__add(even, odd));
            $fft__store(output + 2 * p->fft.places[high >> 1], $fft__conjugate($fft__sub(even, odd)));
            high -= 2;
        }
        $fft(&p->fft, output, spare);
        for (int32_t i = 0; i < length; i++) output[i] = $number__normalize(output[i], length);
        input += length + 2;
        output += length;
    }
}
