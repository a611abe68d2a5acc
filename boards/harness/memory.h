/* Static data and the stack's guard, which are the same on every CPU. Only the CPU's start-up file includes this. */
#include "core.h"

#define PAINT 0xC5A3E17Bu

/* From the linker script. The stack lies lowest in RAM, so that it cannot grow into any data. */
extern uint32_t stack_bottom[], stack_top[], data_image[], data_start[], data_end[], bss_start[], bss_end[];

static inline void initialise_data(void) {
    volatile uint32_t *to = data_start;
    for (const uint32_t *from = data_image; to < data_end;) *to++ = *from++;
    for (to = bss_start; to < bss_end;) *to++ = 0;
}

static const uint32_t *lowest_used(uintptr_t limit) {
    const uint32_t *word = stack_bottom;
    while ((uintptr_t)word < limit && *word == PAINT) word++;
    return word;
}

uint32_t stack_used(uintptr_t top) { return top - (uintptr_t)lowest_used(top); }

static bool guard_is_broken(void) {
    uintptr_t guard_end = (uintptr_t)stack_bottom + STACK_GUARD_BYTES;
    return (uintptr_t)lowest_used(guard_end) < guard_end;
}

void stack_check(void) {
    if (guard_is_broken()) __builtin_trap();
}
