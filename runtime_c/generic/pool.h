/* Pooling of one int8 pixel, four channels at a time. If they are no multiple of 4, the last two fours overlap. */
#include "portable/core/lines.h"

struct $kernel {
    int32_t channels, taps, low, high;
    const mcucc_s8 *padding;    /* taps that point here do not count in an average */
    const int32_t *reciprocals; /* of each count, with 24 fraction bits and rounded up */
};

MCUCC_INLINE int32_t $kernel__combine(int32_t total, int32_t value) {
    return $averages ? total + value : mcucc_max(total, value);
}

MCUCC_INLINE mcucc_s8 $kernel__result(const struct $kernel *p, int32_t total, int32_t size) {
    if ($averages) {
        const uint32_t magnitude = (uint32_t)((total < 0 ? -total : total) + (size >> 1));
        const int32_t mean = (int32_t)(magnitude * (uint32_t)p->reciprocals[size] >> 24);
        total = total < 0 ? -mean : mean;
    }
    return (mcucc_s8)($clamps ? mcucc_clamp(total, p->low, p->high) : total);
}

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_line *taps, mcucc_s8 *output, int32_t pixels,
                          int32_t offset) {
    const mcucc_line *end = taps + p->taps;
    int32_t size = p->taps;
    (void)pixels;
    if ($averages && p->padding) {
        for (const mcucc_line *tap = taps; tap != end; tap++) size -= *tap == p->padding;
    }
    for (int32_t channel = p->channels - 4;; channel = mcucc_max(channel - 4, 0)) {
        const mcucc_line *tap = taps;
        const int32_t at = offset + channel;
        const mcucc_s8 *pixel = *tap + at;
        int32_t a = pixel[0];
        int32_t b = pixel[1];
        int32_t c = pixel[2];
        int32_t d = pixel[3];
        while (++tap != end) {
            pixel = *tap + at;
            a = $kernel__combine(a, pixel[0]);
            b = $kernel__combine(b, pixel[1]);
            c = $kernel__combine(c, pixel[2]);
            d = $kernel__combine(d, pixel[3]);
        }
        mcucc_s8 *four = output + channel;
        four[0] = $kernel__result(p, a, size);
        four[1] = $kernel__result(p, b, size);
        four[2] = $kernel__result(p, c, size);
        four[3] = $kernel__result(p, d, size);
        if (channel == 0) return;
    }
}
