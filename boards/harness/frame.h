/* Frames on the serial line. docs/guides/verify.md describes them. */
#ifndef HARNESS_FRAME_H
#define HARNESS_FRAME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PROTOCOL_VERSION = 1, FRAME_WORDS = 66 };

/* Laid out as on the line, since every CPU here is little-endian. */
typedef struct {
    uint8_t version;
    uint8_t code;
    uint16_t sequence;
    uint32_t words[FRAME_WORDS + 1]; /* the payload, and room for the checksum */
    uint32_t payload_bytes;
} frame_t;

uint32_t frame_checksum(const void *data, size_t bytes);

/* Takes one byte from the line. Returns true if that completed `frame`, undamaged. */
bool frame_accept(frame_t *frame, uint8_t byte);

void frame_send(const frame_t *frame);

#endif
