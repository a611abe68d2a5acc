/* What a chip family's code must give the harness. The BOARD_ macros come from the board's TOML file, and are listed
   in docs/reference/board-files.md. No interrupt handler is needed, and none can be installed. */
#ifndef HARNESS_BOARD_H
#define HARNESS_BOARD_H

#include <stdbool.h>
#include <stdint.h>

#include "config.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))

/* Sets up the clock, the flash, the pins and the UART. Returns the CPU's clock in Hz. */
uint32_t board_start(void);

/* Makes an external flash or RAM readable at its address. It is called after board_start, and needed only if the board
   file sets `firmware.starts_memory`. */
void board_start_memory(void);

/* Returns the next byte from the UART, or -1 at once if none is waiting.
   The harness polls this. If the board file sets `chip.wakes_on_receive`, it sleeps between polls in an emulator, and
   the UART must then request an interrupt whenever a byte is waiting. */
int board_receive(void);

/* Sends a byte, or queues it until the next call of board_receive at the latest. */
void board_send(uint8_t byte);

/* A free-running count of CPU cycles. Needed only if the board file sets `chip.has_counter`. */
uint32_t board_counter(void);

static inline void set_field(volatile uint32_t *reg, uint32_t mask, uint32_t value) { *reg = (*reg & ~mask) | value; }

/* Waits for a field to have a value, and returns false if it never does. The wait is bounded so that the firmware
   can carry on with a slower clock when an oscillator does not start. */
static inline bool wait_for(const volatile uint32_t *reg, uint32_t mask, uint32_t value) {
    for (uint32_t tries = 0; tries < 50000; tries++) {
        if ((*reg & mask) == value) return true;
    }
    return false;
}

#endif
