/* A 64-bit count of CPU cycles, from the best counter that the chip has. */
#include "board.h"
#include "core.h"

#define SYSTICK_CONTROL REGISTER(0xE000E010)
#define SYSTICK_RELOAD REGISTER(0xE000E014)
#define SYSTICK_VALUE REGISTER(0xE000E018)
#define DEMCR REGISTER(0xE000EDFC)
#define DWT_CONTROL REGISTER(0xE0001000)
#define DWT_CYCCNT REGISTER(0xE0001004)
#define DWT_LOCK REGISTER(0xE0001FB0)

#define DEMCR_TRCENA (1u << 24)
#define SYSTICK_PERIOD (1u << 24)

static timer_kind_t kind;
static volatile uint64_t ticks_at_mark;
static volatile uint32_t mark;

static inline void enable_cycle_counter(void) {
    DEMCR |= DEMCR_TRCENA;
    DWT_LOCK = 0xC5ACCE55;
    DWT_CONTROL |= 1;
    __asm__ volatile("dsb\n isb");
}

static uint32_t counter(void) {
#if BOARD_HAS_COUNTER
    return board_counter();
#else
    /* A debugger may turn the counter off at any time. pyOCD does when it disconnects. */
    if (!(DEMCR & DEMCR_TRCENA) || !(DWT_CONTROL & 1)) enable_cycle_counter();
    return DWT_CYCCNT;
#endif
}

static timer_kind_t start_counter(void) {
#if BOARD_HAS_COUNTER
    return TIMER_PERIPHERAL;
#elif __ARM_ARCH_ISA_THUMB < 2
    return TIMER_SYSTICK;
#else
    enable_cycle_counter();
    DWT_CYCCNT = 0;
    __asm__ volatile("dsb\n isb");
    return DWT_CYCCNT ? TIMER_CYCLE_COUNTER : TIMER_SYSTICK;
#endif
}

void timer_start(void) {
    kind = start_counter();
    SYSTICK_RELOAD = SYSTICK_PERIOD - 1;
    SYSTICK_VALUE = 0;
    SYSTICK_CONTROL = 7; /* count the CPU's clock, and interrupt at zero */
}

/* Comes long before a 32-bit counter can wrap. */
void systick_handler(void) {
    uint32_t elapsed = kind == TIMER_SYSTICK ? SYSTICK_PERIOD : counter() - mark;
    ticks_at_mark += elapsed;
    mark += elapsed;
}

timer_kind_t timer_kind(void) { return kind; }

void timer_restart(void) {
    SYSTICK_VALUE = 0;
    ticks_at_mark = 0;
    if (kind != TIMER_SYSTICK) mark = counter();
}

uint64_t timer_ticks(void) {
    for (;;) {
        uint64_t before = ticks_at_mark;
        uint32_t since = kind == TIMER_SYSTICK ? -SYSTICK_VALUE % SYSTICK_PERIOD : counter() - mark;
        if (before == ticks_at_mark) return before + since;
    }
}
