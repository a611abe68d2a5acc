/* Runs the model: as a demo when left alone, and on request while mcucc has a session open. */
#include "board.h"
#include "core.h"
#include "demo.h"
#include "frame.h"
#include "model.h"

/* docs/guides/verify.md lists the payloads. */
enum { HELLO = 1, RESET_STATE, WRITE, RUN, READ, GOODBYE };
enum { OK = 0x80, PAUSED, FAULT, NO_SESSION, REFUSED };
typedef enum { PLAIN, TIME_LAYERS, PAUSE_AFTER_LAYERS } run_mode_t;
enum { LAYER_TIMES = -2, LAYER_OUTPUT = -1 };

enum { TIMED_LAYERS = 32, DEMO_PERIOD_SECONDS = 2, NO_LAYER = -1 };

static frame_t request, reply;
static uint32_t clock_hz;
static bool in_session, may_sleep, has_faulted;
static fault_t last_fault;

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

static void answer_fault(void) {
    reply.payload_bytes = 0;
    append_word((uint32_t)run.layer);
    append(&last_fault, sizeof last_fault);
    answer(FAULT);
}

static void open_session(void) {
    static const char description[] = BOARD_NAME "\n" COMPILER_DESCRIPTION;
    in_session = true;
    may_sleep = BOARD_WAKES_ON_RECEIVE && request.words[0] && !has_faulted;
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
        if (has_faulted) restart_chip();
        in_session = may_sleep = false;
        timer_restart();
    } else if (has_faulted) {
        answer_fault();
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

static bool request_has_arrived(void) {
    int byte = may_sleep ? receive_or_sleep() : board_receive();
    return byte >= 0 && frame_accept(&request, (uint8_t)byte);
}

/* Lets the host read a layer's output. If the host ends the session meanwhile, the run finishes without pauses. */
__attribute__((noinline)) static void pause_run(const void *output, size_t bytes) {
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

__attribute__((noinline)) static void time_layer(bool is_end) {
    uint32_t slot = (uint32_t)run.layer - run.first_timed_layer;
    if (slot < TIMED_LAYERS) run.layer_ticks[slot] += is_end ? timer_ticks() : -timer_ticks();
}

void harness_before_layer(int layer) {
    run.layer = layer;
    if (run.mode == TIME_LAYERS) time_layer(false);
}

void harness_after_layer(int layer, const void *output, size_t bytes) {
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
    result_t result = {timer_ticks(), status, run.layer, stack_used(stack_top)};
    stack_check();
    run.layer = NO_LAYER;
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

static void run_demo(void) {
    run.mode = PLAIN;
    harness_reset_model();
    demo_fill_inputs();
    result_t result = measured_run();
    demo_print_result(result.status, result.ticks, clock_hz);
    timer_restart();
}

void harness_main(uint32_t hz) {
    clock_hz = hz;
    for (;;) {
        if (request_has_arrived() && handle_request()) run_for_host();
        if (!in_session && timer_ticks() > DEMO_PERIOD_SECONDS * clock_hz) run_demo();
    }
}

/* Reports the fault to whoever listens, now or later, until a session's end resets the chip. */
void harness_fault(const fault_t *fault) {
    last_fault = *fault;
    has_faulted = true;
    may_sleep = false;
    if (in_session) {
        answer_fault();
    } else {
        demo_print_fault(fault, run.layer);
    }
    for (;;) {
        if (request_has_arrived()) handle_request();
    }
}
