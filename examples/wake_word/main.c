#include <stdio.h>

#include "wake.h"

static wake_arena_t arena;
static wake_state_t state;
static wake_audio_t audio;

static void on_block(const int16_t *pcm, size_t count) {
    while (wake_push_audio(&arena, &state, &audio, &pcm, &count) == 0) {
        if (wake_word(&arena) >= 0) printf("Heard %s\n", wake_label(wake_word(&arena)));
    }
}

/* A WAV file stands for the microphone, and `block` for half of a DMA buffer. */
int main(void) {
    int16_t block[256];
    FILE *microphone = fopen("speech.wav", "rb");
    if (!microphone || fseek(microphone, 44, SEEK_SET)) return 1;
    wake_reset(&state);
    for (size_t count; (count = fread(block, sizeof *block, 256, microphone)) > 0;) on_block(block, count);
    return 0;
}
