/* Computes one output row of a depthwise convolution, in strips of a few adjacent outputs of one channel.

   Arguments: r0 the layer's parameters    r2 the filters
              r1 the rows                  r3 the output row

   Data: the rows are the address of each kernel row's input, or 0 where that is padding, and then the address of a
   row of padding. For each channel the filters hold an int32 bias, the weights of any odd last row, the weights of
   each pair of rows with two taps to a word, a multiplier and a divisor.

   The shape is known here, so a value is one load at a constant offset, and serves every output of the strip that
   reads it. Kernel rows go in pairs, for SMLAD; an odd one goes first, on its own. Nothing in the loop over channels
   changes the C and V flags, which say whether the strip reaches into the left and the right padding. */
#include "dsp/macros.h"

    .equ HEIGHT, $height
    .equ WIDTH, $width
    .equ STRIDE, $stride
    .equ CHANNELS, $channels
    .equ MULTIPLIER, $multiplier
    .equ COLUMNS, $columns /* in an output row */
    .equ STRIP, $strip
    .equ TAPS, $taps /* the weights that are in registers at once. With STRIP, at most 9 */
    .equ LEFT, $left /* the first strip's columns before this one are padding */
    .equ RIGHT, $right /* and so are the last strip's from this one on */
    .equ ROUNDING, $rounding
    .equ ROW_PAIRS, HEIGHT / 2
    .equ COMPACT, $compact /* a 3x3 filter whose odd row is in the spare bytes of its bias and of its last pair */

    /* The stack frame. */
    .equ ROWS, 0
    .equ FILTERS, 4
    .equ OUTPUT_ROW, 8
    .equ ZERO_POINT, 12
    .equ PADDING, 16
    .equ FILTERS_END, 20
    .equ COLUMN, 24
    .equ OUTPUT, 28
    .equ CURSOR, 32
    .equ HOPS, 36 /* from `upper` to the two rows of each pair, and then back to the first row's next channel */
    .equ HOP_BACK, HOPS + 8 * ROW_PAIRS
    .equ FRAME, HOP_BACK + 8

    filters .req r0
    upper .req r1
    lower .req r2
    tap0 .req r5
    tap1 .req r6
    tap2 .req r7
    tap3 .req lr
    tap4 .req r12
    sum0 .req r8
    sum1 .req r9
    sum2 .req r10
    sum3 .req r11
    sum4 .req r12
    sum5 .req lr

/* Runs `action` with the register of the strip's last sum, which starts as the bias of them all. */
.macro with_bias action, operands:vararg
    .irp last, 0, 1, 2, 3, 4, 5
    .if \last == STRIP - 1
    \action \operands, sum\last
    .endif
    .endr
.endm

.macro shift_down bits, register
    asr \register, \register, #\bits
.endm

.macro load_next size, register
    ldr \register, [filters], #\size
.endm

/* Adds a column's products with the `count` taps from `first` on to the sums that they belong to. */
.macro products instruction, value, column
    .irp tap, 0, 1, 2, 3, 4
    .if \tap < count && (\column - first - \tap) % STRIDE == 0
    .irp output, 0, 1, 2, 3, 4, 5
    .if \output < STRIP && \output * STRIDE + first + \tap == \column
    .if starts && first + \tap == 0
    with_bias \instruction, sum\output, \value, tap\tap
    .else
    \instruction sum\output, \value, tap\tap, sum\output
    .endif
    .endif
    .endr
    .endif
    .endr
.endm

.macro load_values value, column
    ldrsb \value, [upper, #\column * CHANNELS]
    .if !starts
    ldrsb r4, [lower, #\column * CHANNELS]
    pkhbt \value, \value, r4, lsl #16
    .endif
.endm

/* A column that may be padding branches to a detour after the function's body, which loads the padding and goes back.
   Labels need their number as text, so this runs `action` with the two octal digits of `detour`. */
.macro with_detour action, operands:vararg
    .irp high, 0, 1, 2, 3, 4, 5, 6, 7
    .if \high == detour / 8
    .irp low, 0, 1, 2, 3, 4, 5, 6, 7
    .if \low == detour % 8
    \action \high, \low, \operands
    .endif
    .endr
    .endif
    .endr
    .set detour, detour + 1
.endm

.macro load_or_detour high, low, value, column
    .if \column < LEFT
    bcs .Lpadding\high\low
    .else
    bvs .Lpadding\high\low
    .endif
    load_values \value, \column
.Lloaded\high\low:
    .irp number, 2, 3, 4
    .ifc \value,r\number
    .set detour_register\high\low, \number
    .endif
    .endr
.endm

.macro load_padding high, low, unused
.Lpadding\high\low:
    .irp number, 2, 3, 4
    .if detour_register\high\low == \number
    ldr r\number, [sp, #PADDING]
    .endif
    .endr
    b .Lloaded\high\low
.endm

.macro load_column value, column
    .if \column >= LEFT && \column < RIGHT
    load_values \value, \column
    .elseif STRIP == COLUMNS
    ldr \value, [sp, #PADDING]
    .else
    with_detour load_or_detour, \value, \column
    .endif
.endm

/* Runs `action` for each TAPS of a kernel row, with the columns from `first` up to `stop` to read. */
.macro each_group action
    .set first, 0
    .rept (WIDTH + TAPS - 1) / TAPS
    .if WIDTH - first < TAPS
    .set count, WIDTH - first
    .else
    .set count, TAPS
    .endif
    .set stop, first + count + (STRIP - 1) * STRIDE
    .set column, first
    \action
    .set first, first + TAPS
    .endr
.endm

.macro odd_row
    .if COMPACT
    ldrsb tap0, [filters, #-4]
    ldrsb tap1, [filters, #5]
    ldrsb tap2, [filters, #7]
    .else
    .irp tap, 0, 1, 2, 3, 4
    .if \tap < count && first + \tap == WIDTH - 1
    ldrsb tap\tap, [filters], #4 - (WIDTH - 1) % 4
    .elseif \tap < count
    ldrsb tap\tap, [filters], #1
    .endif
    .endr
    .endif
    .rept (stop - first + 2) / 3 /* three loads at a time, since a load after a load is a cycle quicker */
    .set next, column
    .irp value, r2, r3, r4
    .if next < stop
    load_column \value, next
    .endif
    .set next, next + 1
    .endr
    .if COMPACT && column == 0
    with_bias shift_down, 8
    .endif
    .irp value, r2, r3, r4
    products smlabb, \value, column
    .set column, column + 1
    .endr
    .endr
.endm

.macro unpack_taps index, even, odd
    .if \index + 1 < count
    sxtb16 \odd, \even, ror #8
    .endif
    .if \index < count
    sxtb16 \even, \even
    .endif
.endm

.macro row_pair
    .irp tap, 0, 2, 4
    .if \tap < count
    load_next 4, tap\tap
    .endif
    .endr
    .if first == 0
    add lower, upper, r4
    add upper, r3
    .endif
    unpack_taps 0, tap0, tap1
    unpack_taps 2, tap2, tap3
    unpack_taps 4, tap4, tap4
    .rept stop - first
    load_column r3, column
    products smlad, r3, column
    .set column, column + 1
    .endr
.endm

/* Takes one sum through a stage of `requantize`, or stores it. The sums go from the last to the first. */
.macro stage number
    .irp output, 0, 1, 2, 3, 4, 5
    .if \output < STRIP && STRIP - 1 - \output == turn - 2 * \number
    .if \number == 0
    multiply ROUNDING, sum\output, r6, r7
    .elseif \number == 1
    nudge ROUNDING, sum\output, r7
    smmlar sum\output, sum\output, r7, r3
    .elseif \number == 2
    ssat sum\output, #8, sum\output
    .elseif \output
    strb sum\output, [r2, #\output * CHANNELS * MULTIPLIER]
    .else
    strb sum0, [r2], #MULTIPLIER
    .endif
    .endif
    .endr
.endm

/* Each stage is two sums behind the one before, so that a core which issues in pairs seldom waits for a result. */
.macro scale_and_store
    .set turn, 0
    .rept STRIP + 6
    stage 0
    stage 2
    stage 1
    stage 3
    .set turn, turn + 1
    .endr
.endm

/* Where a kernel row of this strip starts: r2 has the rows, r5 the strip's offset, and r6 the row of padding. */
.macro find_row register, row
    ldr \register, [r2, #4 * (\row)]
    cmp \register, #0
    ite ne
    addne \register, r5
    moveq \register, r6
.endm

begin_function $kernel
    .set detour, 0
    save_registers
    sub sp, #FRAME - OUTPUT
    stack_grew (FRAME - OUTPUT)
    ldm r0, {r4-r6}
    add r6, r2
    movs r7, #0
    push {r1-r7}
    stack_grew 28

.Lstrip: /* r7 is its first column */
    ldr r2, [sp, #ROWS]
    ldr r3, [sp, #OUTPUT_ROW]
    ldr r6, [r2, #4 * HEIGHT]
    movw r5, #CHANNELS * MULTIPLIER
    mla r3, r7, r5, r3
    str r3, [sp, #OUTPUT]
    movw r5, #STRIDE * CHANNELS
    muls r5, r7
    subw r5, r5, #LEFT * CHANNELS
    find_row upper, HEIGHT-1
    mov r4, upper
    .set pair, 0
    .rept ROW_PAIRS
    find_row r0, 2*pair
    find_row r3, 2*pair+1
    subs r3, r4
    subs r4, r0, r4
    str r4, [sp, #HOPS + 8 * pair]
    str r3, [sp, #HOPS + 8 * pair + 4]
    mov r4, r0
    .set pair, pair + 1
    .endr
    subs r4, upper, r4
    adds r4, #1
    str r4, [sp, #HOP_BACK]
    ldr filters, [sp, #FILTERS]
    .if STRIP < COLUMNS
    movw r4, #COLUMNS - STRIP
    cmp r7, r4
    ite eq
    moveq r3, #1 << 28
    movne r3, #0
    cmp r7, #0
    it eq
    moveq r3, #1 << 29
    msr APSR_nzcvq, r3
    .endif

.Lchannel:
    with_bias load_next, 4
    .set starts, 1
    .if HEIGHT % 2
    each_group odd_row
    .else
    .irp output, 0, 1, 2, 3, 4
    .if \output < STRIP - 1
    with_bias mov, sum\output
    .endif
    .endr
    .endif

    .set starts, 0
    .if ROW_PAIRS == 1
    ldr r3, [sp, #HOPS]
    ldr r4, [sp, #HOPS + 4]
    each_group row_pair
    .elseif ROW_PAIRS
    add r2, sp, #HOPS
.Lrow_pair:
    ldr r3, [r2], #4
    ldr r4, [r2], #4
    str r2, [sp, #CURSOR]
    each_group row_pair
    ldr r2, [sp, #CURSOR]
    add r3, sp, #HOP_BACK
    teq r2, r3
    bne .Lrow_pair
    .endif

    ldr r2, [sp, #OUTPUT]
    ldr r3, [sp, #ZERO_POINT]
    ldr r4, [sp, #HOP_BACK]
    ldr r5, [sp, #FILTERS_END]
    load_next 4, r6
    load_next 4, r7
    scale_and_store
    str r2, [sp, #OUTPUT]
    add upper, r4
    teq filters, r5
    bne .Lchannel

    .if STRIP < COLUMNS
    bvs .Ldone
    ldr r7, [sp, #COLUMN]
    movw r4, #COLUMNS - STRIP
    adds r7, #STRIP
    cmp r7, r4
    it hi
    movhi r7, r4 /* the last strip goes back over outputs of the one before */
    str r7, [sp, #COLUMN]
    b .Lstrip
    .endif
.Ldone:
    return FRAME

    .if detour > 64
    .error "Too many columns may be padding."
    .endif
    .set detours, detour
    .set detour, 0
    .rept detours
    with_detour load_padding, 0
    .endr
end_function $kernel
