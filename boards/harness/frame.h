/* Frames on the serial line, as docs/reference/protocol.md describes them. Whoever includes this defines board_send. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PROTOCOL_VERSION = 1, FRAME_WORDS = 66, HEADER_BYTES = 4, CHECKSUM_BYTES = 4 };

/* SLIP's delimiter and escapes. None is ASCII, so text can share the line. */
enum { END = 0xC0, ESCAPE = 0xDB, ESCAPED_END = 0xDC, ESCAPED_ESCAPE = 0xDD };

/* The CRC-32 of any bytes followed by their own CRC-32. */
#define INTACT 0x2144DF1Cu

/* Laid out as on the line, since every CPU here is little-endian. */
typedef struct {
    uint8_t version;
    uint8_t code;
    uint16_t sequence;
    uint32_t words[FRAME_WORDS + 1]; /* the payload, and room for the checksum */
    uint32_t payload_bytes;
} frame_t;

static uint32_t frame_checksum(const void *data, size_t bytes) {
    uint32_t crc = ~0u;
    for (const uint8_t *byte = data; bytes; bytes--) {
        crc ^= *byte++;
        for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (0xEDB88320u & -(crc & 1));
    }
    return ~crc;
}

/* Takes one byte from the line. Returns true if that completed `frame`, undamaged. */
static bool frame_accept(frame_t *frame, uint8_t byte) {
    static size_t received;
    static bool escaping;
    if (byte == END) {
        size_t bytes = received;
        received = 0;
        escaping = false;
        frame->payload_bytes = (uint32_t)(bytes - HEADER_BYTES - CHECKSUM_BYTES);
        return bytes >= HEADER_BYTES + CHECKSUM_BYTES && frame_checksum(frame, bytes) == INTACT;
    }
    if (byte != ESCAPE && received < offsetof(frame_t, payload_bytes)) {
        ((uint8_t *)frame)[received++] = !escaping ? byte : byte == ESCAPED_END ? END : ESCAPE;
    }
    escaping = byte == ESCAPE;
    return false;
}

static void send_escaped(const void *data, size_t bytes) {
    for (const uint8_t *byte = data; bytes; bytes--, byte++) {
        if (*byte == END || *byte == ESCAPE) {
            board_send(ESCAPE);
            board_send(*byte == END ? ESCAPED_END : ESCAPED_ESCAPE);
        } else {
            board_send(*byte);
        }
    }
}

static void frame_send(const frame_t *frame) {
    uint32_t checksum = frame_checksum(frame, HEADER_BYTES + frame->payload_bytes);
    board_send(END);
    send_escaped(frame, HEADER_BYTES + frame->payload_bytes);
    send_escaped(&checksum, CHECKSUM_BYTES);
    board_send(END);
}
