/* Depthwise 3x3 convolution with a stride of $stride along the rows. One channel's weights stay in registers for a
 * whole row. Each column of three inputs is loaded once, and is added to the sums of all the windows that cover it. */
#include "generic/registers.h"
#include "portable/core/window.h"

struct $kernel {
    struct mcucc_axis rows, columns;
    int32_t zero_point;    /* the input's, which is the padding's value */
    int32_t inner_end;     /* the pixels before this one have no padded column on their right */
    const int8_t *weights; /* for each channel, by column and row */
    struct mcucc_output_channels channels;
};

MCUCC_INLINE uint32_t $kernel__add(uint32_t sum, const int32_t *weights, const int32_t *column) {
    MCUCC_UNROLL_BLOCK
    for (int32_t row = 0; row < 3; row++) sum += (uint32_t)(weights[row] * column[row]);
    MCUCC_SETTLE(sum);
    return sum;
}

/* Moves the three pointers on by `step`, and loads the column there. */
MCUCC_INLINE void $kernel__next(int32_t *column, const mcucc_s8 **lines, int32_t step) {
    MCUCC_UNROLL_BLOCK
    for (int32_t row = 0; row < 3; row++) {
        lines[row] += step;
        column[row] = *lines[row];
    }
}

/* Computes one row of the output. Bit r of `padded` is set if row r of the window is in the padding. */
MCUCC_KERNEL void $kernel__row(const struct $kernel *p, const mcucc_s8 *const *starts, uint32_t padded,
                               mcucc_s8 *output) {
    const int32_t step = p->channels.count;
    const int32_t low = p->channels.low;
    const int32_t high = p->channels.high;
    const int32_t zero_point = p->zero_point;
    const bool pads_left = p->columns.padding > 0;
    const bool pads_right = p->inner_end < p->columns.output;
    const int32_t last_offset = (p->inner_end - 1) * step;
    const struct mcucc_channel *channels = p->channels.each;
    const int8_t *packed = p->weights;
    for (int32_t index = 0; index < step; index++) {
        const struct mcucc_channel channel = *channels++;
        uint32_t bias = (uint32_t)channel.bias;
        int32_t weights[9];
        MCUCC_UNROLL_BLOCK
        for (int32_t i = 0; i < 9; i++) weights[i] = *packed++;
        if (padded) {
            MCUCC_UNROLL_BLOCK
            for (int32_t row = 0; row < 3; row++) {
                if (!((padded >> row) & 1u)) continue;
                bias += (uint32_t)(zero_point * (weights[row] + weights[row + 3] + weights[row + 6]));
                weights[row] = 0;
                weights[row + 3] = 0;
                weights[row + 6] = 0;
            }
        }

        const mcucc_s8 *lines[3] = {starts[0] + index, starts[1] + index, starts[2] + index};
        int32_t column[3];
        uint32_t begun; /* the sum of the next window's first column */
        $kernel__next(column, lines, 0);
        if (pads_left) {
            begun = bias + (uint32_t)(zero_point * (weights[0] + weights[1] + weights[2]));
        } else {
            begun = $kernel__add(bias, weights, column);
            $kernel__next(column, lines, step);
        }

        mcucc_s8 *result = output + index;
        const mcucc_s8 *last = result + last_offset;
        for (;;) {
            uint32_t sum = $kernel__add(begun, weights + 3, column);
            if ($stride == 1) begun = $kernel__add(bias, weights, column);
            $kernel__next(column, lines, step);
            sum = $kernel__add(sum, weights + 6, column);
            $scale(result, &channel, sum, low, high);
            if (result == last) break;
            result += step;
            if ($stride == 2) {
                begun = $kernel__add(bias, weights, column);
                $kernel__next(column, lines, step);
            }
        }
        if (!pads_right) continue;

        if ($stride == 2) {
            begun = $kernel__add(bias, weights, column);
            $kernel__next(column, lines, step);
        }
        begun += (uint32_t)(zero_point * (weights[6] + weights[7] + weights[8]));
        $scale(&result[step], &channel, $kernel__add(begun, weights + 3, column), low, high);
    }
}

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_s8 *input, int32_t ring, mcucc_s8 *output, int32_t first,
                          int32_t count) {
    for (int32_t y = first; y < first + count; y++) {
        const mcucc_s8 *starts[3];
        uint32_t padded = 0;
        for (int32_t row = 0; row < 3; row++) {
            /* A padded row gets weights of 0, and reads the middle one, which is always inside. */
            const bool inside = mcucc_inside(&p->rows, mcucc_tap(&p->rows, y, row));
            const int32_t slot = mcucc_ring_slot(mcucc_tap(&p->rows, y, inside ? row : 1), ring);
            starts[row] = input + slot * p->columns.input * p->channels.count;
            if (!inside) padded |= 1u << row;
        }
        $kernel__row(p, starts, padded, output);
        output += p->columns.output * p->channels.count;
    }
}
