/* Runs the harness as a program on this computer, with standard input and output for its UART. */
#include <stdio.h>
#include <stdlib.h>
#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

#include "board.h"
#include "core.h"

int board_receive(void) {
    fflush(stdout);
    int byte = getchar();
    if (byte == EOF) exit(0);
    return byte;
}

void board_send(uint8_t byte) { putchar(byte); }

int receive_or_sleep(void) { return board_receive(); }
void restart_chip(void) { exit(0); }

/* Nothing is measured on the host. */
timer_kind_t timer_kind(void) { return TIMER_NONE; }
void timer_restart(void) {}
uint64_t timer_ticks(void) { return 0; }
uintptr_t stack_paint(void) { return 0; }
uint32_t stack_used(uintptr_t top) { return (uint32_t)top; }
void stack_check(void) {}

int main(void) {
#ifdef _WIN32
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
#endif
    harness_main(0);
}
