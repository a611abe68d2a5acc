/* Scales and stores the sums of a block of pixels, for the kernels that compute one output channel after another.

   Without a 64-bit multiply, a sum is requantised by an estimate with 24 fraction bits that is never too low. If the
   fraction is larger than the most that it can be too high, its whole part is TFLM's result. If not, which is rare,
   `exact` works that out. A sum is kept less a `base`, below which the output is the clamp's low end. */
#include "thumb/macros.h"

#ifdef __ASSEMBLER__
/* clang-format off */
/* A channel's record, to which r8 points while it is finished. The next channel's bias follows. */
.equ RANGE, 0      /* from this sum on the output is the clamp's high end */
.equ MULTIPLIER, 4
.equ SHIFT, 8      /* the low byte is 7 + the right shift; above it, the fraction bits of which one must be set */
.equ BASE, 12
.equ RECORD, 16

/* The stack frame. A kernel's own words start at OWN. */
.equ OUTPUT, 0     /* this channel in the last pixel */
.equ END, 4        /* the last channel in the first pixel */
.equ ZERO_POINT, 8
.equ STEPS, 12     /* back from each pixel but the first to the one before; 0 for the unused ones, which go first */
.equ OWN, 28

/* Takes parameters in r0, which it moves past `struct mcucc_channels`, the output in r2 and the pixel count in r3.
   If a pixel has more channels than those, `stride` is the offset of their number from the new r0. */
.macro begin_channels frame, stride
    save_registers
    sub sp, #\frame
    stack_grew \frame
    ldm r0!, {r4-r6}
    subs r4, #RECORD
    mov r8, r4
    str r6, [sp, #ZERO_POINT]
    subs r4, r5, #1
    adds r4, r2
    str r4, [sp, #END]
    .ifnb \stride
    ldr r5, [r0, #\stride]
    .endif
    .set PIXEL, 1
    .rept PIXELS - 1
    cmp r3, #PIXEL
    bhi 1f
    movs r5, #0
1:  str r5, [sp, #STEPS + 4 * PIXEL - 4]
    adds r2, r5
    .set PIXEL, PIXEL + 1
    .endr
    str r2, [sp, #OUTPUT]
.endm

/* Calls a macro with the number and the register of each pixel's sum, from the last to the first. */
.macro each_pixel action, first, second, third, fourth
    .if PIXELS > 4
    \action 4, lr
    .endif
    .if PIXELS > 3
    \action 3, \fourth
    .endif
    .if PIXELS > 2
    \action 2, \third
    .endif
    .if PIXELS > 1
    \action 1, \second
    .endif
    \action 0, \first
.endm

.macro estimate pixel, sum
    mov r4, \sum
    cmp r4, r1
    bhs .Lclamp\pixel
    muls r4, r2, r4
    tst r4, r3
    beq .Ldoubtful\pixel
    lsrs r4, r4, #24
    adds r4, #LOW & 255
.Lstore\pixel:
    strb r4, [r0]
    .if \pixel
    ldr r4, [sp, #STEPS + 4 * \pixel - 4]
    subs r0, r0, r4
    .endif
.endm

.macro detours pixel, sum
.Lclamp\pixel:
    lsrs r4, r4, #31
    .if HIGH - LOW < 255 /* or else HIGH + 1 wraps to LOW */
    beq 1f
    movs r4, #(LOW - HIGH) & 255
    .endif
1:  adds r4, #HIGH & 255
    b .Lstore\pixel
.Ldoubtful\pixel:
    mov r4, \sum
    bl .Lexact
    b .Lstore\pixel
.endm

/* Stores one channel of every pixel, and compares r0, its address in the first pixel, with END. */
.macro finish sums:vararg
    mov r4, r8
    ldm r4!, {r1-r3}
    lsrs r2, r3
    lsrs r3, r3, #8
    ldr r0, [sp, #OUTPUT]
    adds r4, r0, #1
    str r4, [sp, #OUTPUT]
    each_pixel estimate, \sums
    ldr r4, [sp, #END]
    cmp r0, r4
.endm

.macro end_channels frame, sums:vararg
    begin_return \frame
    restore_and_return
    each_pixel detours, \sums

/* The output for the sum in r4, from four products of 16-bit halves. */
.Lexact:
    push {r0-r3}
    stack_grew 16
    mov r0, r8
    ldr r1, [r0, #BASE]
    adds r4, r1
    ldrb r2, [r0, #SHIFT]
    movs r1, #7
    subs r1, r1, r2
    ble 1f
    lsls r4, r1
1:  ldr r1, [r0, #MULTIPLIER]
    uxth r2, r4
    asrs r4, r4, #16
    uxth r3, r1
    lsrs r1, r1, #16
    movs r0, r2
    muls r0, r3, r0
    lsrs r0, r0, #16
    muls r2, r1, r2
    adds r2, r0
    movs r0, #1
    lsls r0, r0, #14
    adds r2, r0
    muls r3, r4, r3
    muls r4, r1, r4
    uxth r0, r2
    adds r3, r0
    lsrs r2, r2, #16
    adds r4, r2
    adds r4, r4
    asrs r3, r3, #15
    adds r4, r3

    ldr r1, [sp, #16 + ZERO_POINT]
    mov r0, r8
    ldrb r2, [r0, #SHIFT]
    subs r2, #7
    ble 1f
    asrs r3, r4, #31
    adds r4, r3
    asrs r4, r2
    bcc 1f
    adds r4, #1
1:  adds r4, r1 /* not above HIGH, since the sum is below RANGE */
    movs r0, #LOW & 255
    sxtb r0, r0
    cmp r4, r0
    bge 2f
    movs r4, r0
2:  pop {r0-r3}
    stack_grew -16
    bx lr
.endm
/* clang-format on */
#else
#include "arm/offsets.h"

struct mcucc_channels {
    const void *packed; /* for each channel: its bias, its weights, its record */
    int32_t count, zero_point;
};

/* `begin_channels` reads these fields by their offsets. */
MCUCC_ASSERT_OFFSET(mcucc_channels, packed, 0);
MCUCC_ASSERT_OFFSET(mcucc_channels, count, 4);
MCUCC_ASSERT_OFFSET(mcucc_channels, zero_point, 8);
#endif
