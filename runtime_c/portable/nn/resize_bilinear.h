/* Blends the four input pixels around each output pixel. */
#include "portable/core/window.h"

struct mcucc_blend_$variant {
    const uint16_t *before; /* the input position at or before each output position */
    const $Weight *weights; /* of the position after that one, out of $whole */
};

struct $kernel {
    int32_t band; /* `first` and `count` are in units of this many output rows */
    int32_t input_width, width, channels;
    struct mcucc_blend_$variant rows, columns;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const $T *input, int32_t ring, $T *output, int32_t first,
                          int32_t count) {
    const int32_t channels = p->channels;
    const int32_t line = p->input_width * channels;
    for (int32_t y = first * p->band; y < (first + count) * p->band; y++) {
        const $Factor down = p->rows.weights[y];
        const $T *upper = input + mcucc_ring_slot(p->rows.before[y], ring) * line;
        const $T *lower = input + mcucc_ring_slot(p->rows.before[y] + (down > 0), ring) * line;
        for (int32_t x = 0; x < p->width; x++) {
            const $Factor across = p->columns.weights[x];
            const $Factor bottom_right = down * across;
            const $Factor bottom_left = down * ($whole - across);
            const $Factor top_right = ($whole - down) * across;
            const $Factor top_left = ($whole - down) * ($whole - across);
            const $T *top = upper + p->columns.before[x] * channels;
            const $T *bottom = lower + p->columns.before[x] * channels;
            const int32_t next = (across > 0) ? channels : 0;
            for (const $T *const end = output + channels; output != end; top++) {
                const $Sum sum = ($Sum)top[0] * top_left + ($Sum)top[next] * top_right + ($Sum)bottom[0] * bottom_left +
                                 ($Sum)bottom[next] * bottom_right;
                *output++ = ($T)($result);
                bottom++;
            }
        }
    }
}
