/* Looks each byte up in a table of 256. A load that follows another takes one cycle in place of two, so eight inputs
   are loaded, then their eight entries, and then those are stored.

   Arguments: r0 the table    r1 the input    r2 the output    r3 the number of bytes

   Data: a byte, taken as unsigned, is the index of its entry. In the loops, r1 and r2 point to the last byte
   that was read or written. */
#include "dsp/macros.h"

/* Does an instruction for eight bytes in a row. With `moves`, the last one moves the pointer on. */
.macro for_bytes instruction, pointer, before, moves
    .set offset, \before + 1
    .irp register, r4, r5, r6, r7, r8, r9, r12
    \instruction \register, [\pointer, #offset]
    .set offset, offset + 1
    .endr
    .if \moves
    \instruction lr, [\pointer, #offset]!
    .else
    \instruction lr, [\pointer, #offset]
    .endif
.endm

.macro eight before, moves
    for_bytes ldrb, r1, \before, \moves
    .irp register, r4, r5, r6, r7, r8, r9, r12, lr
    ldrb \register, [r0, \register]
    .endr
    for_bytes strb, r2, \before, \moves
.endm

begin_function $kernel
    save r4, r5, r6, r7, r8, r9, lr
    subs r1, #1
    subs r2, #1
    subs r3, #32
    blt 2f
1:  eight 0, 0
    eight 8, 0
    eight 16, 0
    eight 24, 1
    subs r3, #32
    bge 1b
2:  adds r3, #24
    blt 4f
3:  eight 0, 1
    subs r3, #8
    bge 3b
4:  adds r3, #8
    beq 6f
5:  ldrb r4, [r1, #1]!
    ldrb r4, [r0, r4]
    strb r4, [r2, #1]!
    subs r3, #1
    bne 5b
6:  begin_return 0
    end_return r4, r5, r6, r7, r8, r9
end_function $kernel
