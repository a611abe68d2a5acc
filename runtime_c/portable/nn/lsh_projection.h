/* A bit for each seed: the sign of the weighted sum of the items' hashes under that seed. */
#include "portable/core/copy.h"
#include "portable/nn/fingerprint.h"

struct $kernel {
    int32_t outputs, bits;
    int32_t sparse; /* whether each output's index goes above its bits */
    int32_t items, bytes;
};

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_f32 *seeds, const mcucc_u8 *items,
                          const mcucc_f32 *weights, mcucc_u32 *output, mcucc_u8 *key) {
    for (int32_t index = 0; index < p->outputs; index++) {
        uint32_t word = p->sparse ? (uint32_t)index : 0;
        for (int32_t bit = 0; bit < p->bits; bit++) {
            double sum = 0;
            mcucc_copy(seeds++, key, 4);
            for (int32_t i = 0; i < p->items; i++) {
                mcucc_copy(items + i * p->bytes, key + 4, p->bytes);
                sum += (double)(int64_t)mcucc_fingerprint(key, 4 + p->bytes) * (double)(weights ? weights[i] : 1.0f);
            }
            word = (word << 1) | (sum > 0);
        }
        output[index] = word;
    }
}
