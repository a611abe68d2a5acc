/* The firmware's main loop: a demo when left alone, and the protocol while mcucc has a session open. */
#include "board.h"
#include "core.h"
#include "demo.h"
#include "model.h"

static uint32_t clock_hz;
static bool has_faulted;

static int next_byte(bool may_sleep) {
    return BOARD_WAKES_ON_RECEIVE && may_sleep && !has_faulted ? receive_or_sleep() : board_receive();
}

#include "protocol.h"

/* A streaming model may need many inputs before it has a result. */
enum { DEMO_PERIOD_SECONDS = 2, STATUS_PENDING = 4, MOST_DEMO_TRIES = 1000 };

void harness_before_layer(int layer) { before_layer(layer); }
void harness_after_layer(int layer, const void *output, size_t bytes) { after_layer(layer, output, bytes); }

static void run_demo(void) {
    harness_reset_model();
    result_t result;
    int tries = 0;
    do {
        demo_fill_inputs();
        result = measured_run();
    } while (result.status == STATUS_PENDING && ++tries < MOST_DEMO_TRIES);
    demo_print_result(result.status, result.ticks, clock_hz);
    timer_restart();
}

void harness_main(uint32_t hz) {
    clock_hz = hz;
#ifdef BOARD_STARTS_MEMORY
    board_start_memory();
#endif
    for (;;) {
        serve_request();
        if (!in_session && timer_ticks() > DEMO_PERIOD_SECONDS * clock_hz) run_demo();
    }
}

static void answer_fault(const fault_t *fault) {
    reply.payload_bytes = 0;
    append_word((uint32_t)run.layer);
    append(fault, sizeof *fault);
    answer(FAULT);
}

/* Reports the fault to whoever listens, now or later, until a session's end resets the chip. */
void harness_fault(const fault_t *fault) {
    has_faulted = true;
    if (in_session) {
        answer_fault(fault);
    } else {
        demo_print_fault(fault, run.layer);
    }
    for (;;) {
        if (!request_has_arrived() || request.code >= OK) continue;
        if (!in_session || request.code == HELLO) {
            handle_request();
        } else if (request.code == GOODBYE) {
            handle_request();
            restart_chip();
        } else {
            answer_fault(fault);
        }
    }
}
