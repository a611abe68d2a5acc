/* Looks 16 bytes at a time up in a table of 256. The output may overwrite the input. */
#include "portable/core/common.h"

MCUCC_KERNEL void $kernel(const mcucc_u8 *table, const mcucc_u8 *input, mcucc_u8 *output, int32_t count) {
    __asm__ volatile("dlstp.8 lr, %3\n"
                     "1: vldrb.8 q0, [%0], #16\n"
                     "vldrb.u8 q1, [%2, q0]\n"
                     "vstrb.8 q1, [%1], #16\n"
                     "letp lr, 1b"
                     : "+r"(input), "+r"(output)
                     : "r"(table), "r"(count)
                     : "lr", "q0", "q1", "memory");
}
