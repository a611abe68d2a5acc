/* Start-up code, the timer and fault handling for an RV32 core in machine mode. */
#include <stddef.h>

#include "board.h"
#include "core.h"
#include "memory.h"

/* Newer assemblers count the CSR instructions as an extension, which -march=rv32imc does not name. */
#define WITH_CSRS(instructions) ".option push\n.option arch, +zicsr\n" instructions "\n.option pop"
#define READ_CSR(name, variable) __asm__ volatile(WITH_CSRS("csrr %0, " name) : "=r"(variable))

static uint64_t cycles_at_restart;

static uint64_t cycles(void) {
    uint32_t high, low, high_again;
    do {
        READ_CSR("mcycleh", high);
        READ_CSR("mcycle", low);
        READ_CSR("mcycleh", high_again);
    } while (high != high_again);
    return (uint64_t)high << 32 | low;
}

timer_kind_t timer_kind(void) { return TIMER_CYCLE_COUNTER; }
void timer_restart(void) { cycles_at_restart = cycles(); }
uint64_t timer_ticks(void) { return cycles() - cycles_at_restart; }

/* In assembly, so that the compiler cannot push anything between the look at the stack pointer and the painting. */
uintptr_t stack_paint(void) {
    uint32_t *word = stack_bottom, *top;
    __asm__ volatile("mv %[top], sp\n"
                     "1: sw %[paint], 0(%[word])\n"
                     "addi %[word], %[word], 4\n"
                     "bltu %[word], %[top], 1b"
                     : [word] "+&r"(word), [top] "=&r"(top)
                     : [paint] "r"(PAINT)
                     : "memory");
    return (uintptr_t)top;
}

/* An external interrupt ends the sleep. Interrupts stay globally off, so no handler runs. */
int receive_or_sleep(void) {
    enum { EXTERNAL_INTERRUPT = 1 << 11 };
    int byte = board_receive();
    if (byte < 0) __asm__ volatile(WITH_CSRS("csrs mie, %0\n wfi") : : "r"(EXTERNAL_INTERRUPT) : "memory");
    return byte;
}

/* RISC-V has no standard way to reset a chip, so the firmware just starts again. */
void restart_chip(void) { __asm__ volatile("tail reset_handler"); }

__attribute__((used)) static void report_fault(void) {
    fault_t fault = {.stack_overflowed = guard_is_broken()};
    READ_CSR("mepc", fault.instruction);
    READ_CSR("mcause", fault.status);
    READ_CSR("mtval", fault.address);
    fault.status |= 1u << 31;
    harness_fault(&fault);
}

/* Moves to the top of the stack, over start-up frames that nothing will return to. */
__attribute__((naked, used, aligned(4))) static void trap_handler(void) {
    __asm__ volatile("la sp, stack_top\n"
                     "tail report_fault");
}

__attribute__((used)) static void start(void) {
    initialise_data();
    stack_paint();
    uint32_t clock_hz = board_start();
    timer_restart();
    harness_main(clock_hz);
}

/* The linker script puts this section at the flash's origin, where the core starts. */
__attribute__((naked, section(".vectors"))) void reset_handler(void) {
    __asm__ volatile(WITH_CSRS("la sp, stack_top\n"
                               "la t0, trap_handler\n"
                               "csrw mtvec, t0\n"
                               "tail start"));
}

/* Compilers call these two by themselves, and GCC for RISC-V often comes without a C library.
   The stores are volatile so that the loops are not turned into calls again. */
__attribute__((weak)) void *memcpy(void *to, const void *from, size_t bytes) {
    for (size_t i = 0; i < bytes; i++) ((volatile uint8_t *)to)[i] = ((const uint8_t *)from)[i];
    return to;
}

__attribute__((weak)) void *memset(void *to, int value, size_t bytes) {
    for (size_t i = 0; i < bytes; i++) ((volatile uint8_t *)to)[i] = (uint8_t)value;
    return to;
}
