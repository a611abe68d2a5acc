/* Reads weight i of an array, in each of the formats in which weights are stored in flash. */
#include "portable/core/common.h"

MCUCC_INLINE int32_t mcucc_stored_s8(const void *weights, int32_t i) { return ((const mcucc_s8 *)weights)[i]; }

MCUCC_INLINE int32_t mcucc_stored_u8(const void *weights, int32_t i) { return ((const mcucc_u8 *)weights)[i]; }

MCUCC_INLINE int32_t mcucc_stored_s16(const void *weights, int32_t i) { return ((const mcucc_s16 *)weights)[i]; }

/* Two to a byte, the first in the low half. */
MCUCC_INLINE int32_t mcucc_stored_s4(const void *weights, int32_t i) {
    return (int32_t)((uint32_t)mcucc_stored_u8(weights, i >> 1) << (i & 1 ? 24 : 28)) >> 28;
}

MCUCC_INLINE float mcucc_stored_f32(const void *weights, int32_t i) { return ((const mcucc_f32 *)weights)[i]; }

/* A finite float16. The fields move to their places in a float, and a product corrects the exponent's bias. */
MCUCC_INLINE float mcucc_stored_f16(const void *weights, int32_t i) {
    const union {
        uint32_t bits;
        float value;
    } moved = {((uint32_t)mcucc_stored_s16(weights, i) << 13) & 0x8FFFFFFFu};
    return moved.value * 0x1p112f;
}
