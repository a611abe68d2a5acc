/* Copies blocks of filters from flash to RAM, at 32 bytes in 22 cycles.

   Arguments: r0 where they go    r1 the blocks    r2 their size, a multiple of 8 bytes
   Data: both addresses are word-aligned, and the blocks are copied as they are. */
#include "dsp/macros.h"

begin_function $kernel
    save_registers
    b 2f
1:  ldm r1!, {r3, r4}
    stm r0!, {r3, r4}
    subs r2, #8
2:  tst r2, #31
    bne 1b
    cbz r2, 4f
3:  ldm r1!, {r3-r10}
    stm r0!, {r3-r10}
    subs r2, #32
    bne 3b
4:  return 0
end_function $kernel
