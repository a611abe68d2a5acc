/* C and C++ alike. Two models take turns in one arena, each running the frames of NAME.in into NAME.out. */
#include <stdio.h>

#include "first.h"
#include "second.h"

static union {
    first_arena_t first;
    second_arena_t second;
} arena;

static second_state_t state;

int main(void) {
    FILE *first_in = fopen("first.in", "rb"), *first_out = fopen("first.out", "wb");
    FILE *second_in = fopen("second.in", "rb"), *second_out = fopen("second.out", "wb");
    second_reset(&state);
    while (!feof(first_in) || !feof(second_in)) {
        if (fread(first_input_0(&arena.first), FIRST_INPUT_0_BYTES, 1, first_in)) {
            if (first_run(&arena.first)) return 1;
            fwrite(first_output_0(&arena.first), FIRST_OUTPUT_0_BYTES, 1, first_out);
        }
        if (fread(second_input_0(&arena.second), SECOND_INPUT_0_BYTES, 1, second_in)) {
            if (second_run(&arena.second, &state)) return 2;
            fwrite(second_output_0(&arena.second), SECOND_OUTPUT_0_BYTES, 1, second_out);
        }
    }
    return 0;
}
