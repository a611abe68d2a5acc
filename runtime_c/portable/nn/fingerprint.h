/* FarmHash's Fingerprint64, for keys of at least 4 bytes. */
#include "portable/core/common.h"

#define MCUCC_FARM_0 UINT64_C(0xC3A5C85C97CB3127)
#define MCUCC_FARM_1 UINT64_C(0xB492B66FBE98F273)
#define MCUCC_FARM_2 UINT64_C(0x9AE16A3B2F90404F)

static uint64_t mcucc_farm_bytes(const mcucc_u8 *at, int32_t count) {
    uint64_t word = 0;
    while (count-- > 0) word = (word << 8) | at[count];
    return word;
}

MCUCC_INLINE uint64_t mcucc_farm_word(const mcucc_u8 *at, int32_t index) { return mcucc_farm_bytes(at + 8 * index, 8); }

MCUCC_INLINE uint64_t mcucc_farm_rotate(uint64_t x, int32_t bits) { return (x >> bits) | (x << (64 - bits)); }

MCUCC_INLINE uint64_t mcucc_farm_fold(uint64_t x) { return x ^ (x >> 47); }

static uint64_t mcucc_farm_pair(uint64_t a, uint64_t b, uint64_t factor) {
    return mcucc_farm_fold((b ^ mcucc_farm_fold((a ^ b) * factor)) * factor) * factor;
}

/* Mixes 32 bytes into two words of the state. */
static void mcucc_farm_mix(uint64_t *lane, const mcucc_u8 *at, uint64_t a, uint64_t b) {
    const uint64_t head = a + mcucc_farm_word(at, 0);
    const uint64_t last = mcucc_farm_word(at, 3);
    const uint64_t sum = head + mcucc_farm_word(at, 1) + mcucc_farm_word(at, 2);
    lane[0] = sum + last;
    lane[1] = mcucc_farm_rotate(b + head + last, 21) + mcucc_farm_rotate(sum, 44) + head;
}

/* Over 64 bytes: whole blocks, and then the last 64 bytes with other factors. */
static uint64_t mcucc_farm_blocks(const mcucc_u8 *key, int32_t bytes) {
    uint64_t x = 81 * MCUCC_FARM_2 + mcucc_farm_word(key, 0);
    uint64_t y = 81 * MCUCC_FARM_1 + 113;
    uint64_t z = mcucc_farm_fold(y * MCUCC_FARM_2 + 113) * MCUCC_FARM_2;
    uint64_t low[2] = {0, 0};
    uint64_t high[2] = {0, 0};
    uint64_t factor = MCUCC_FARM_1;
    uint64_t boost = 1;
    for (int32_t done = 0; done < bytes; done += 64) {
        const mcucc_u8 *at = key + mcucc_min(done, bytes - 64);
        if (done + 64 >= bytes) {
            factor += 2 * (z & 255);
            boost = 9;
            high[0] += (uint64_t)(bytes - 1 - done);
            low[0] += high[0];
            high[0] += low[0];
        }
        const uint64_t next =
            (mcucc_farm_rotate(x + y + low[0] + mcucc_farm_word(at, 1), 37) * factor) ^ (high[1] * boost);
        y = mcucc_farm_rotate(y + low[1] + mcucc_farm_word(at, 6), 42) * factor + low[0] * boost +
            mcucc_farm_word(at, 5);
        x = mcucc_farm_rotate(z + high[0], 33) * factor;
        z = next;
        mcucc_farm_mix(low, at, low[1] * factor, z + high[0]);
        mcucc_farm_mix(high, at + 32, x + high[1], y + mcucc_farm_word(at, 2));
    }
    return mcucc_farm_pair(mcucc_farm_pair(low[0], high[0], factor) + mcucc_farm_fold(y) * MCUCC_FARM_0 + z,
                           mcucc_farm_pair(low[1], high[1], factor) + x, factor);
}

static uint64_t mcucc_fingerprint(const mcucc_u8 *key, int32_t bytes) {
    const mcucc_u8 *end = key + bytes;
    const uint64_t factor = MCUCC_FARM_2 + 2 * (uint64_t)bytes;
    if (bytes > 64) return mcucc_farm_blocks(key, bytes);
    if (bytes < 8) {
        return mcucc_farm_pair((uint64_t)bytes + 8 * mcucc_farm_bytes(key, 4), mcucc_farm_bytes(end - 4, 4), factor);
    }
    if (bytes <= 16) {
        const uint64_t first = mcucc_farm_word(key, 0) + MCUCC_FARM_2;
        const uint64_t last = mcucc_farm_word(end, -1);
        return mcucc_farm_pair(mcucc_farm_rotate(last, 37) * factor + first,
                               (mcucc_farm_rotate(first, 25) + last) * factor, factor);
    }
    const uint64_t a = mcucc_farm_word(key, 0) * ((bytes <= 32) ? MCUCC_FARM_1 : MCUCC_FARM_2);
    const uint64_t b = mcucc_farm_word(key, 1);
    const uint64_t c = mcucc_farm_word(end, -1) * factor;
    const uint64_t mixed =
        mcucc_farm_rotate(a + b, 43) + mcucc_farm_rotate(c, 30) + mcucc_farm_word(end, -2) * MCUCC_FARM_2;
    const uint64_t outer = mcucc_farm_pair(mixed, a + mcucc_farm_rotate(b + MCUCC_FARM_2, 18) + c, factor);
    if (bytes <= 32) return outer;
    const uint64_t e = mcucc_farm_word(key, 2) * factor;
    const uint64_t f = mcucc_farm_word(key, 3);
    const uint64_t g = (mixed + mcucc_farm_word(end, -4)) * factor;
    const uint64_t h = (outer + mcucc_farm_word(end, -3)) * factor;
    return mcucc_farm_pair(mcucc_farm_rotate(e + f, 43) + mcucc_farm_rotate(g, 30) + h,
                           e + mcucc_farm_rotate(f + a, 18) + g, factor);
}
