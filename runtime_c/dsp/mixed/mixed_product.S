/* Multiplies every filter of a mixed layer with windows, four filters by one or two windows at a time, and stores the
   results. A last block of filters that would be short overlaps the one before instead.

   Arguments: r0 the matrix    r1 the windows    r2 the output    r3 the number of windows, or of pairs of them

   Data: a window is DEPTH int16 values, or 8-bit ones that are widened here. A block of the matrix holds four int32
   biases, the weights, and four multipliers with their divisors. If all channels share those, they come once, before
   the blocks. Sums that are not scaled have no bias either. A word of weights serves two values, with a halfword for each.

   If the weights lack an offset, it is multiplied with each window's values once, and added to all of its sums.

   Registers: r0 window     r2, r3 values     r6, r8, r10, r12  the left window's sums
              r1 weights    r4, r5 weights    r7, r9, r11, lr   the right one's, or more weights if there is none */
#include "dsp/mixed/mixed_macros.h"

    /* The forms of a halfword of weights. */
    .equ BYTES, 0   /* two filters, with a byte each */
    .equ PAIRED, 1  /* two filters as 256 * high + low */
    .equ NIBBLES, 2 /* four filters, with four unsigned bits each. Two are multiplied as 16 * high + low */
    .equ SINGLE_NIBBLES, 3 /* the same, where that would overflow */

    .equ FORM, $form
    .equ PIXELS, $pixels
    .equ DEPTH, $depth
    .equ RIGHT, $right /* the bytes from the left window to the right one */
    .equ VALUE_BYTES, $value_bytes
    .equ UNROLLED, $unrolled /* steps of four values */
    .equ OFFSET, $offset
    .equ WIDTH, $width /* the channels that a block stores */
    .equ OVERLAPS, $overlaps
    .equ SHARED_SCALE, $shared_scale
    .equ ROUNDING, $rounding
    .equ LIMITS, $limits
    .equ SIZE, $size
    .equ UNSIGNED, $unsigned
    .equ SHARES_SUMS, (FORM == PAIRED || FORM == NIBBLES) & 1
    .equ LOOPS, (DEPTH / 4 >= 2 * UNROLLED) & 1

    /* The stack frame. */
    .equ WINDOW, 0
    .equ OUTPUT, 4
    .equ COUNT, 8
    .equ PIXEL_BYTES, 12
    .equ ZERO_POINT, 16
    .equ LOW, 20
    .equ HIGH, 24
    .equ BLOCKS, 28
    .equ WEIGHT_OFFSET, 32
    .equ ADVANCE, 36
    .equ GROUP_BYTES, 40
    .equ MULTIPLIER, 44
    .equ DIVISOR, 48
    .equ WINDOW_END, 52
    .equ LAST_OUTPUT, 56
    .equ CORRECTIONS, 60
    .equ FRAME, 68

.macro filter left, right, values, weights
    smlad \left, \values, \weights, \left
    .if PIXELS == 2
    smlad \right, r3, \weights, \right
    .endif
.endm

.macro two_filters low_left, low_right, high_left, high_right, values, weights, spare, rotation
    .if FORM == NIBBLES
    uxtb16 \spare, \weights, ror #\rotation
    filter \high_left, \high_right, \values, \spare
    and \spare, \spare, #0x000F000F
    filter \low_left, \low_right, \values, \spare
    .elseif FORM == SINGLE_NIBBLES
    lsr \spare, \weights, #\rotation + 4
    and \spare, \spare, #0x000F000F
    filter \high_left, \high_right, \values, \spare
    uxtb16 \spare, \weights, ror #\rotation
    and \spare, \spare, #0x000F000F
    filter \low_left, \low_right, \values, \spare
    .else
    .if FORM == PAIRED
    filter \high_left, \high_right, \values, \weights
    .else
    sxtb16 \spare, \weights, ror #8
    filter \high_left, \high_right, \values, \spare
    .endif
    sxtb16 \weights, \weights
    filter \low_left, \low_right, \values, \weights
    .endif
.endm

.macro four_filters values, first, second, spare
    two_filters r6, r7, r8, r9, \values, \first, \spare, 0
    .if FORM >= NIBBLES
    two_filters r10, r11, r12, lr, \values, \first, \spare, 8
    .else
    .if FORM == BYTES && PIXELS == 2
    ldr \second, [r1], #4
    .endif
    two_filters r10, r11, r12, lr, \values, \second, \first, 0
    .endif
.endm

.macro load_weights first, second
    ldr \first, [r1], #4
    .if FORM == PAIRED || (FORM == BYTES && PIXELS == 1)
    ldr \second, [r1], #4
    .endif
.endm

.macro load_two_values
    .if PIXELS == 2
    ldr r3, [r0, #RIGHT]
    .endif
    ldr r2, [r0], #4
.endm

/* Of one window. */
.macro load_four_values
    ldr r2, [r0], #4
    .if VALUE_BYTES == 2
    ldr r3, [r0], #4
    .else
    widen r2, r3
    .endif
.endm

.macro add_products count
    .if PIXELS == 2
    .rept \count / 2
    load_weights r4, r5
    load_two_values
    four_filters r2, r4, r5, r5
    .endr
    .elseif \count == 2
    load_weights r4, r5
    load_two_values
    four_filters r2, r4, r5, lr
    .else
    load_weights r4, r5
    load_weights r7, r9
    load_four_values
    four_filters r2, r4, r5, lr
    four_filters r3, r7, r9, lr
    .endif
.endm

/* Adds values times r4 to r6, and those of the right window to r7. */
.macro add_up count
    .if \count == 2
    load_two_values
    filter r6, r7, r2, r4
    .else
    .if PIXELS == 2
    ldr r8, [r0, #RIGHT]
    ldr r9, [r0, #RIGHT + 4]
    .endif
    load_four_values
    smlad r6, r2, r4, r6
    smlad r6, r3, r4, r6
    .if PIXELS == 2
    smlad r7, r8, r4, r7
    smlad r7, r9, r4, r7
    .endif
    .endif
.endm

.macro whole_window action
    .if DEPTH % 4
    \action 2
    .endif
    .rept LOOPS * (DEPTH / 4 % UNROLLED) + (1 - LOOPS) * (DEPTH / 4)
    \action 4
    .endr
    .if LOOPS
1:  .rept UNROLLED
    \action 4
    .endr
    ldr r2, [sp, #WINDOW_END]
    cmp r0, r2
    bne 1b
    .endif
.endm

/* Takes the low filter's sum out of the high one's, and adds the window's correction to both. */
.macro correct low, high, correction
    .set shift, 8 - 4 * (FORM - PAIRED)
    .if SHARES_SUMS
    sub \high, \high, \low
    .endif
    .if SHARES_SUMS && OFFSET
    add \high, \correction, \high, asr #shift
    .elseif SHARES_SUMS
    asr \high, \high, #shift
    .elseif OFFSET
    add \high, \correction
    .endif
    .if OFFSET
    add \low, \correction
    .endif
.endm

.macro store_channel channel, left, right
    .if ROUNDING == UNSCALED
    .elseif !SHARED_SCALE
    ldr r4, [r1], #4
    ldr r5, [r1], #4
    .elseif \channel == 0 || LIMITS == CLAMPS
    ldr r4, [sp, #MULTIPLIER]
    ldr r5, [sp, #DIVISOR]
    .endif
    .if \channel < WIDTH
    scale \left, r4, r5, r3
    .if PIXELS == 2
    scale \right, r4, r5, r3
    .endif
    .if LIMITS == CLAMPS
    ldr r4, [sp, #LOW]
    ldr r5, [sp, #HIGH]
    clamp \left, r4, r5
    .if PIXELS == 2
    clamp \right, r4, r5
    .endif
    .endif
    store \left, r0, \channel
    .if PIXELS == 2
    store \right, r2, \channel
    .endif
    .endif
.endm

begin_function $kernel
    save_registers
    ldm r0, {r4-r11}
    .if SHARED_SCALE
    ldm r8!, {r12, lr}
    .endif
    pkhbt r9, r9, r9, lsl #16
    sub sp, #FRAME - WINDOW_END
    stack_grew (FRAME - WINDOW_END)
    push {r1-r12, lr}
    stack_grew 52
    mov r0, r1

.Lwindows: /* r0 is the window, r2 its output, and r11 the bytes that it gets there */
    add r2, r11
    subs r2, #WIDTH * SIZE
    str r2, [sp, #LAST_OUTPUT]
    .if LOOPS
    movw r2, #(DEPTH * VALUE_BYTES) & 0xFFFF
    .if DEPTH * VALUE_BYTES > 0xFFFF
    movt r2, #(DEPTH * VALUE_BYTES) >> 16
    .endif
    add r2, r0
    str r2, [sp, #WINDOW_END]
    .endif
    ldr r1, [sp, #BLOCKS]
    .if OFFSET
    ldr r4, [sp, #WEIGHT_OFFSET]
    movs r6, #0
    movs r7, #0
    whole_window add_up
    str r6, [sp, #CORRECTIONS]
    str r7, [sp, #CORRECTIONS + 4]
    .endif

.Lblock:
    ldr r0, [sp, #WINDOW]
    .irp sum, r6, r8, r10, r12
    .if ROUNDING == UNSCALED
    movs \sum, #0
    .else
    ldr \sum, [r1], #4
    .endif
    .endr
    .if PIXELS == 2
    mov r7, r6
    mov r9, r8
    mov r11, r10
    mov lr, r12
    .endif
    whole_window add_products

    .if OFFSET
    ldr r4, [sp, #CORRECTIONS]
    ldr r5, [sp, #CORRECTIONS + 4]
    .endif
    ldr r0, [sp, #OUTPUT]
    ldr r2, [sp, #PIXEL_BYTES]
    ldr r3, [sp, #ZERO_POINT]
    correct r6, r8, r4
    correct r10, r12, r4
    .if PIXELS == 2
    correct r7, r9, r5
    correct r11, lr, r5
    .endif
    .if OVERLAPS
    ldr r4, [sp, #LAST_OUTPUT]
    cmp r0, r4
    it hi
    movhi r0, r4
    .endif
    add r2, r0
    store_channel 0, r6, r7
    store_channel 1, r8, r9
    store_channel 2, r10, r11
    store_channel 3, r12, lr
    ldr r4, [sp, #LAST_OUTPUT]
    add r3, r0, #WIDTH * SIZE
    str r3, [sp, #OUTPUT]
    cmp r0, r4
    bne .Lblock

    ldr r0, [sp, #WINDOW]
    ldr r4, [sp, #PIXEL_BYTES]
    ldr r5, [sp, #ADVANCE]
    ldr r6, [sp, #COUNT]
    ldr r11, [sp, #GROUP_BYTES]
    add r0, r0, r5, lsl #PIXELS - 1
    add r2, r3, r4, lsl #PIXELS - 1
    sub r2, r11
    str r0, [sp, #WINDOW]
    str r2, [sp, #OUTPUT]
    subs r6, #1
    str r6, [sp, #COUNT]
    bne .Lwindows
    return FRAME
end_function $kernel
