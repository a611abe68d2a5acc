/* A pair product for slow flash. It copies the filters to scratch, so that only the copy waits, and not every pair.

   A matrix that fits is copied once for all chunks. A larger one is copied again for each, a slice at a time. */
#include "dsp/matrix/matrix.h"

typedef struct {
    struct mcucc_dsp_matrix matrix;
    int32_t window_words; /* the copy follows the windows */
    int32_t bytes, channels;
    int32_t block_bytes, first_blocks, slice_blocks; /* only the first slice may be short */
} $kernel__filters;

MCUCC_INLINE void $kernel__start(const $kernel__filters *p, mcucc_u32 *windows) {
    if (!$sliced) $copy(windows + p->window_words, p->matrix.blocks, p->bytes);
}

MCUCC_KERNEL void $kernel(const $kernel__filters *p, mcucc_u32 *windows, int8_t *left, int8_t *right, int32_t pairs) {
    const struct mcucc_dsp_matrix *const all = &p->matrix;
    mcucc_u32 *const copy = windows + p->window_words;
    struct mcucc_dsp_matrix slice = {all->zero_point, copy,        all->last,   all->overlap,
                                     all->advance,    all->length, all->skipped};
#if $sliced
    for (int32_t done = 0, channel = 0, blocks = p->first_blocks; done < p->bytes; blocks = p->slice_blocks) {
        const int32_t bytes = blocks * p->block_bytes;
        const int32_t channels = mcucc_min(4 * blocks, p->channels - channel);
        $copy(copy, (const char *)all->blocks + done, bytes);
        /* Only the last slice can end in a block that overlaps. */
        slice.last = done + bytes < p->bytes ? bytes - $unread - 4 : all->last - done;
        $product(&slice, windows, left + channel, right + channel, pairs, p->channels - channels);
        done += bytes;
        channel += channels;
    }
#else
    $product(&slice, windows, left, right, pairs);
#endif
}
