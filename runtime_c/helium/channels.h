/* The loops of a kernel that runs.h calls: over pixels, and over groups of channels that fill a vector.

   A last group is whole too, and overlaps the one before it. Only a single group is masked to fewer lanes. */
#include "helium/macros.h"

#ifdef __ASSEMBLER__
/* clang-format off */
/* Offsets in the parameters. They begin with a `struct mcucc_groups`, and a kernel's own fields start at OWN. */
.equ FIRST_STEP, 4
.equ SKIP, 12
.equ OWN, 16

/* r0 parameters   r1 taps   r2 output   r3 pixels   r6 filters   r8 offset from each tap   r9 step   r10 groups */
.macro begin_groups masked, bits
    .if \masked
    ldr r4, [r0, #FIRST_STEP]
    vctp.\bits r4
    .endif
    mov r8, #0
.Lpixel:
    ldm r0, {r6, r9, r10}
.Lgroup:
.endm

.macro end_groups lanes
    add r8, r9
    add r2, r9
    mov r9, #\lanes
    subs r10, #1
    bne .Lgroup
    ldr r4, [r0, #SKIP]
    add r8, r4
    subs r3, #1
    bne .Lpixel
    return 0
.endm
/* clang-format on */
#else
#include "arm/offsets.h"
#include "portable/core/lines.h"

struct mcucc_groups {
    const void *packed;
    int32_t first_step, count;
    int32_t skip; /* the input bytes that the stride leaves out after each pixel */
};

/* The macros above read these fields by their offsets. */
MCUCC_ASSERT_OFFSET(mcucc_groups, packed, 0);
MCUCC_ASSERT_OFFSET(mcucc_groups, first_step, 4);
MCUCC_ASSERT_OFFSET(mcucc_groups, count, 8);
MCUCC_ASSERT_OFFSET(mcucc_groups, skip, 12);
#endif
