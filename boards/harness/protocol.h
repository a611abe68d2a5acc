/* Answers mcucc's requests, and runs the model for it.

   Whoever includes this defines, before it, the model's harness_ functions, the timer_ and stack_ functions,
   next_byte, clock_hz and FIRMWARE_DESCRIPTION. */
#include "frame.h"

/* Keeps a seldom-used function's frame out of the hooks, which run on top of the model's stack. */
#ifdef __GNUC__
#define NOT_INLINED __attribute__((noinline))
#else
#define NOT_INLINED
#endif

/* mcucc's manual lists the payloads, on its page about the serial protocol. */
enum { HELLO = 1, RESET_STATE, WRITE, RUN, READ, GOODBYE };
enum { OK = 0x80, PAUSED, FAULT, NO_SESSION, REFUSED };
typedef enum { PLAIN, TIME_LAYERS, PAUSE_AFTER_LAYERS } run_mode_t;
enum { LAYER_TIMES = -2, LAYER_OUTPUT = -1 };

enum { TIMED_LAYERS = 32, NO_LAYER = -1 };

static frame_t request, reply;
static bool in_session, may_sleep;

static struct {
    run_mode_t mode;
    int layer;
    uint32_t first_timed_layer;
    uint64_t layer_ticks[TIMED_LAYERS];
    tensor_t layer_output; /* its data is null unless the run is paused */
} run = {.layer = NO_LAYER};

static void copy(void *to, const void *from, size_t bytes) {
    for (size_t i = 0; i < bytes; i++) ((uint8_t *)to)[i] = ((const uint8_t *)from)[i];
}

static void append(const void *data, size_t bytes) {
    size_t room = 4 * FRAME_WORDS - reply.payload_bytes;
    if (bytes > room) bytes = room;
    copy((uint8_t *)reply.words + reply.payload_bytes, data, bytes);
    reply.payload_bytes += (uint32_t)bytes;
}

static void append_word(uint32_t word) { append(&word, sizeof word); }

/* The reply stays in its buffer, to be sent again if its request comes again. */
static void answer(uint8_t code) {
    reply.version = PROTOCOL_VERSION;
    reply.code = code;
    reply.sequence = request.sequence;
    frame_send(&reply);
}

static void open_session(void) {
    static const char description[] = FIRMWARE_DESCRIPTION;
    in_session = true;
    may_sleep = request.words[0] != 0;
    append(harness_fingerprint, sizeof harness_fingerprint);
    append_word(clock_hz);
    append_word(timer_kind());
    append(description, sizeof description - 1);
}

static bool holds(tensor_t tensor, uint32_t offset, uint32_t bytes) {
    return tensor.data && offset <= tensor.bytes && bytes <= tensor.bytes - offset;
}

static uint8_t write_input(void) {
    tensor_t input = harness_input(request.words[0]);
    uint32_t offset = request.words[1], bytes = request.payload_bytes - 8;
    if (!holds(input, offset, bytes)) return REFUSED;
    copy(input.data + offset, &request.words[2], bytes);
    return OK;
}

static uint8_t read_buffer(void) {
    int32_t index = (int32_t)request.words[0];
    tensor_t times = {.data = (uint8_t *)run.layer_ticks, .bytes = sizeof run.layer_ticks};
    tensor_t buffer = index == LAYER_TIMES    ? times
                      : index == LAYER_OUTPUT ? run.layer_output
                                              : harness_output((uint32_t)index);
    uint32_t offset = request.words[1], bytes = request.words[2];
    if (!holds(buffer, offset, bytes)) return REFUSED;
    append(buffer.data + offset, bytes);
    return OK;
}

/* Answers `request`, unless it is a new RUN: that is left to the caller, and the result is true. */
static bool handle_request(void) {
    if (request.code >= OK) return false; /* our own reply, echoed by the other end */
    if (in_session && request.code != HELLO && request.sequence == reply.sequence) {
        frame_send(&reply);
        return false;
    }
    reply.payload_bytes = 0;
    if (request.version != PROTOCOL_VERSION) {
        answer(REFUSED);
    } else if (request.code == HELLO) {
        open_session();
        answer(OK);
    } else if (!in_session) {
        answer(NO_SESSION);
    } else if (request.code == GOODBYE) {
        answer(OK);
        in_session = may_sleep = false;
        timer_restart();
    } else if (request.code == RUN) {
        run.mode = (run_mode_t)request.words[0];
        return true;
    } else if (request.code == RESET_STATE) {
        harness_reset_model();
        answer(OK);
    } else {
        answer(request.code == WRITE ? write_input() : request.code == READ ? read_buffer() : REFUSED);
    }
    return false;
}

/* Takes the bytes that are waiting, up to the end of a request. */
static bool request_has_arrived(void) {
    for (int byte = next_byte(may_sleep); byte >= 0; byte = next_byte(may_sleep)) {
        if (frame_accept(&request, (uint8_t)byte)) return true;
    }
    return false;
}

/* Lets the host read a layer's output. If the host ends the session meanwhile, the run finishes without pauses. */
NOT_INLINED static void pause_run(const void *output, size_t bytes) {
    run.layer_output = (tensor_t){.data = (uint8_t *)output, .bytes = (uint32_t)bytes};
    append_word((uint32_t)run.layer);
    append_word((uint32_t)bytes);
    append_word(frame_checksum(output, bytes));
    answer(PAUSED);
    for (;;) {
        if (!request_has_arrived()) continue;
        if (request.code == HELLO || request.code == GOODBYE) {
            in_session = false;
            run.mode = PLAIN;
            break;
        }
        if (handle_request()) break;
    }
    run.layer_output.data = NULL;
}

NOT_INLINED static void time_layer(bool is_end) {
    uint32_t slot = (uint32_t)run.layer - run.first_timed_layer;
    if (slot < TIMED_LAYERS) run.layer_ticks[slot] += is_end ? timer_ticks() : -timer_ticks();
}

static void before_layer(int layer) {
    run.layer = layer;
    if (run.mode == TIME_LAYERS) time_layer(false);
}

static void after_layer(int layer, const void *output, size_t bytes) {
    if (run.mode == PLAIN) return;
    run.layer = layer;
    if (run.mode == TIME_LAYERS) time_layer(true);
    stack_check();
    if (run.mode == PAUSE_AFTER_LAYERS) pause_run(output, bytes);
}

typedef struct {
    uint64_t ticks;
    int32_t status, last_layer;
    uint32_t stack_bytes;
} result_t;

static result_t measured_run(void) {
    uintptr_t stack_top = stack_paint();
    timer_restart();
    int status = harness_run_model();
    uint64_t ticks = timer_ticks();
    result_t result = {ticks, status, run.layer, stack_used(stack_top)};
    stack_check();
    run.layer = NO_LAYER;
    run.mode = PLAIN;
    return result;
}

static void run_for_host(void) {
    run.first_timed_layer = request.words[1];
    for (int slot = 0; slot < TIMED_LAYERS; slot++) run.layer_ticks[slot] = 0;
    result_t result = measured_run();
    if (!in_session) return;
    append(&result, offsetof(result_t, stack_bytes) + sizeof result.stack_bytes);
    answer(OK);
}

static void serve_request(void) {
    if (request_has_arrived() && handle_request()) run_for_host();
}
