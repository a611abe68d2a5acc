/* A float convolution or pool with a sliding window, which reads its input where it lies and skips padded taps.
 *
 * Each axis is cut into spans of outputs whose windows have the same taps inside the input. A span of rows and one of
 * columns make a rectangle, which is computed line by line along its longer side. Distances are in bytes. */
#include "portable/core/window.h"

/* In a transposed convolution a position has `stride` outputs, each in a span of its own. Otherwise it has one. */
struct mcucc_fpu_span_$variant {
    mcucc_s32 first, end; /* positions */
    mcucc_s32 input;      /* of position 0's first tap; in rows, for a span of rows */
    mcucc_s32 output;     /* of position 0 */
    mcucc_s32 weights;    /* of the first tap */
    mcucc_s32 taps;
};

struct $kernel {
    const void *spans; /* those of the rows, then those of the columns */
    int32_t row_spans, column_spans;
    int32_t positions; /* in one row of a call */
    int32_t band;      /* the most rows in a rectangle */
    int32_t row_bytes, row_stride, row_step, output_row_step;
    int32_t column_step, tap_step, output_column_step;
    int32_t tap_weights, row_weights, block_weights;
    int32_t groups, group_inputs, group_outputs, group_weights;
    struct $line line;
};

/* `top` is the input row of the first taps, and `output` is the rectangle's first row. */
MCUCC_INLINE void mcucc_fpu_rectangle_$variant(const struct $kernel *p, struct $line *line,
                                               const struct mcucc_fpu_span_$variant *columns, const mcucc_u8 *top,
                                               mcucc_u8 *output, int32_t height) {
    const int32_t width = columns->end - columns->first;
    const bool is_upright = height > width;
    const int32_t down = p->row_stride * p->row_bytes;
    line->input_step = is_upright ? down : p->column_step;
    line->output_step = is_upright ? p->output_row_step : p->output_column_step;
    const mcucc_u8 *from = &top[columns->input + (columns->first * p->column_step)];
    mcucc_u8 *to = &output[columns->output + (columns->first * p->output_column_step)];
    for (int32_t lines = mcucc_min(width, height);;) {
        for (int32_t group = 0; group < ($has_groups ? p->groups : 1); group++) {
            if ($has_groups) line->weights = (const mcucc_u8 *)p->line.weights + (group * p->group_weights);
            $line(line, (const void *)&from[group * p->group_inputs], (void *)&to[group * p->group_outputs],
                  mcucc_max(width, height));
        }
        if (--lines == 0) break;
        const int32_t step = is_upright ? p->column_step : down;
        from += (line->ring_end - from <= step) ? step - line->ring_bytes : step;
        to += is_upright ? p->output_column_step : p->output_row_step;
    }
}

MCUCC_KERNEL void $kernel(const struct $kernel *p, const mcucc_f32 *input, int32_t ring, mcucc_f32 *output,
                          int32_t first, int32_t count) {
    const struct mcucc_fpu_span_$variant *const spans = p->spans;
    const struct mcucc_fpu_span_$variant *const column_spans = &spans[p->row_spans];
    const int32_t start = first * p->positions;
    struct $line line = p->line;
    line.ring_bytes = ring * p->row_bytes;
    line.ring_end = (const mcucc_u8 *)input + line.ring_bytes;
    for (const struct mcucc_fpu_span_$variant *rows = spans; rows != column_spans; rows++) {
        const int32_t end = mcucc_min(rows->end, (first + count) * p->positions);
        for (int32_t y = mcucc_max(rows->first, start); y < end; y += p->band) {
            const int32_t slot = mcucc_ring_slot((y * p->row_stride) + rows->input, ring);
            const mcucc_u8 *top = (const mcucc_u8 *)input + (slot * p->row_bytes);
            mcucc_u8 *to = (mcucc_u8 *)output + (((y - start) * p->output_row_step) + rows->output);
            line.rows = rows->taps;
            for (int32_t i = 0; i < p->column_spans; i++) {
                const struct mcucc_fpu_span_$variant *columns = &column_spans[i];
                line.taps = columns->taps;
                if (!$has_gaps) line.length = columns->taps * p->line.length;
                line.row_gap = p->row_step - (columns->taps * p->tap_step);
                line.row_skip = p->row_weights - (columns->taps * p->tap_weights);
                line.head = rows->weights + columns->weights;
                line.tail = p->block_weights - line.head - (line.rows * p->row_weights);
                mcucc_fpu_rectangle_$variant(p, &line, columns, top, to, mcucc_min(end - y, p->band));
            }
        }
    }
}
