/* Copies a short run of bytes forwards, in words where the CPU allows. It is inlined, so that a run whose length is a
 * constant needs no branch. The target may overlap the source if it does not start after it. */
#include "portable/core/unroll.h"

#if defined(__ARM_FEATURE_UNALIGNED) && defined(MCUCC_HAS_ATTRIBUTES)
#define MCUCC_HAS_UNALIGNED_WORDS true
struct __attribute__((packed, may_alias)) mcucc_word {
    uint32_t bits;
};
#else
#define MCUCC_HAS_UNALIGNED_WORDS false
struct MCUCC_ALIASING mcucc_word {
    uint32_t bits;
};
#endif

/* Loads up to four pieces of 1, 2 or 4 bytes, and then stores them. */
MCUCC_INLINE void mcucc_copy_pieces(const mcucc_u8 **from, mcucc_u8 **to, int32_t count, int32_t size) {
    const void *const source = *from;
    void *const target = *to;
    uint32_t pieces[4];
    MCUCC_UNROLL
    for (int32_t i = 0; i < count; i++) {
        pieces[i] = (size == 4)   ? ((const struct mcucc_word *)source)[i].bits
                    : (size == 2) ? ((const mcucc_u16 *)source)[i]
                                  : ((const mcucc_u8 *)source)[i];
    }
    MCUCC_UNROLL
    for (int32_t i = 0; i < count; i++) {
        if (size == 4) ((struct mcucc_word *)target)[i].bits = pieces[i];
        if (size == 2) ((mcucc_u16 *)target)[i] = (uint16_t)pieces[i];
        if (size == 1) ((mcucc_u8 *)target)[i] = (uint8_t)pieces[i];
    }
    *from += count * size;
    *to += count * size;
}

/* `unit` is a power of 2, and divides both addresses and the length. */
MCUCC_INLINE void mcucc_copy_run(const void *source, void *target, int32_t bytes, int32_t unit) {
    const mcucc_u8 *from = source;
    mcucc_u8 *to = target;
    const int32_t size = (MCUCC_HAS_UNALIGNED_WORDS || (unit > 4)) ? 4 : unit;
    for (const mcucc_u8 *const end = from + (bytes & (-4 * size)); from != end;) mcucc_copy_pieces(&from, &to, 4, size);
    if ((bytes & (2 * size)) != 0) mcucc_copy_pieces(&from, &to, 2, size);
    if ((bytes & size) != 0) mcucc_copy_pieces(&from, &to, 1, size);
    if ((unit < size) && ((bytes & 2) != 0)) mcucc_copy_pieces(&from, &to, 2 / unit, unit);
    if ((unit < size) && (unit == 1) && ((bytes & 1) != 0)) mcucc_copy_pieces(&from, &to, 1, 1);
}
