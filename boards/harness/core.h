/* What the harness needs of the CPU: a clock, a view of the stack, and news of faults. */
#ifndef HARNESS_CORE_H
#define HARNESS_CORE_H

#include <stdbool.h>
#include <stdint.h>

/* Numbered as in the protocol. */
typedef enum { TIMER_SYSTICK, TIMER_CYCLE_COUNTER, TIMER_PERIPHERAL, TIMER_NONE } timer_kind_t;

typedef struct {
    uint32_t stack_overflowed;
    uint32_t instruction; /* its address, or 0 if unknown */
    uint32_t status;      /* CFSR on a Cortex-M that has it, or mcause with bit 31 set on RISC-V */
    uint32_t address;     /* of the data, if `status` says that it is valid */
} fault_t;

timer_kind_t timer_kind(void);
void timer_restart(void);
uint64_t timer_ticks(void);

/* Fills the unused stack with a pattern, and returns the stack pointer. */
uintptr_t stack_paint(void);

/* The bytes used below `top` since the stack was painted. */
uint32_t stack_used(uintptr_t top);

/* Raises a fault if the stack has reached its end. */
void stack_check(void);

/* Like board_receive, but first lets the CPU sleep until an interrupt if nothing is waiting. */
int receive_or_sleep(void);

void restart_chip(void);

/* The core calls these two, and neither returns. */
void harness_main(uint32_t clock_hz);
void harness_fault(const fault_t *fault);

#endif
