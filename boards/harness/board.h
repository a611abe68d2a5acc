/* What a chip family gives the harness. The BOARD_ macros come from the board's TOML file. */
#ifndef HARNESS_BOARD_H
#define HARNESS_BOARD_H

#include <stdbool.h>
#include <stdint.h>

#include "config.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))

/* Sets up the clock, the flash, the pins and the UART. Returns the CPU's clock in Hz. */
uint32_t board_start(void);

/* Returns the next byte from the UART, or -1 if none is waiting. */
int board_receive(void);

void board_send(uint8_t byte);

/* A free-running count of CPU cycles. Only a family without SysTick has it, and BOARD_HAS_COUNTER. */
uint32_t board_counter(void);

static inline void set_field(volatile uint32_t *reg, uint32_t mask, uint32_t value) { *reg = (*reg & ~mask) | value; }

/* Gives up in the end, so that a clock that never starts costs speed and not the whole board. */
static inline bool wait_for(const volatile uint32_t *reg, uint32_t mask, uint32_t value) {
    for (uint32_t tries = 0; tries < 50000; tries++) {
        if ((*reg & mask) == value) return true;
    }
    return false;
}

#endif
