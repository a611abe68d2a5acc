/* Every filter of a layer times a block of up to $pixels pixels that widen.h has laid out. */
#include "arm/offsets.h"
#include "thumb/finish.h"

struct $kernel {
    struct mcucc_channels channels;
    int32_t words;  /* of a filter's weights */
    int32_t stride; /* all the layer's filters. `channels.count` is less if they are taken a slice at a time */
};

/* multiply.S reads these fields by their offsets. */
MCUCC_ASSERT_OFFSET($kernel, channels, 0);
MCUCC_ASSERT_OFFSET($kernel, words, 12);
MCUCC_ASSERT_OFFSET($kernel, stride, 16);

/* The slice that starts at filter `first`. A filter has a bias and a record of four words besides its weights. */
MCUCC_INLINE void $kernel__slice(const struct $kernel *p, int32_t first, struct $kernel *slice) {
    slice->channels.packed = (const int32_t *)p->channels.packed + first * (p->words + 5);
    slice->channels.count = mcucc_min(p->channels.count, p->stride - first);
    slice->channels.zero_point = p->channels.zero_point;
    slice->words = p->words;
    slice->stride = p->stride;
}

void $kernel(const struct $kernel *p, const mcucc_s32 *block, mcucc_s8 *output, int32_t pixels);
