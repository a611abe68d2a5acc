/* The DSP extension's instructions on bytes and halfwords. */
#include "portable/core/common.h"

struct __attribute__((packed, may_alias)) mcucc_dsp_unaligned {
    uint32_t word;
};

/* Four bytes at any address. */
MCUCC_INLINE uint32_t mcucc_dsp_load(const int8_t *bytes) { return ((const struct mcucc_dsp_unaligned *)bytes)->word; }

MCUCC_INLINE void mcucc_dsp_store(int8_t *bytes, uint32_t word) { ((struct mcucc_dsp_unaligned *)bytes)->word = word; }

/* Bytes 0 and 2, as halfwords. */
MCUCC_INLINE uint32_t mcucc_dsp_even(uint32_t bytes) {
    uint32_t halves;
    __asm__("sxtb16 %0, %1" : "=r"(halves) : "r"(bytes));
    return halves;
}

/* Bytes 1 and 3, as halfwords. */
MCUCC_INLINE uint32_t mcucc_dsp_odd(uint32_t bytes) {
    uint32_t halves;
    __asm__("sxtb16 %0, %1, ror #8" : "=r"(halves) : "r"(bytes));
    return halves;
}

/* The greater of each pair of bytes. */
MCUCC_INLINE uint32_t mcucc_dsp_max(uint32_t a, uint32_t b) {
    uint32_t result;
    __asm__("ssub8 %0, %1, %2\n\tsel %0, %1, %2" : "=&r"(result) : "r"(a), "r"(b) : "cc");
    return result;
}

/* Halfwords plus bytes 0 and 2. */
MCUCC_INLINE uint32_t mcucc_dsp_add_even(uint32_t halves, uint32_t bytes) {
    uint32_t sums;
    __asm__("sxtab16 %0, %1, %2" : "=r"(sums) : "r"(halves), "r"(bytes));
    return sums;
}

/* Halfwords plus bytes 1 and 3. */
MCUCC_INLINE uint32_t mcucc_dsp_add_odd(uint32_t halves, uint32_t bytes) {
    uint32_t sums;
    __asm__("sxtab16 %0, %1, %2, ror #8" : "=r"(sums) : "r"(halves), "r"(bytes));
    return sums;
}
