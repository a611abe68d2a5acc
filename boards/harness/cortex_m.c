/* Start-up code, the stack and fault handling for every Cortex-M. */
#include "board.h"
#include "core.h"

#define NVIC_ISER(word) REGISTER(0xE000E100 + 4 * (word))
#define NVIC_ICER(word) REGISTER(0xE000E180 + 4 * (word))
#define NVIC_ICPR(word) REGISTER(0xE000E280 + 4 * (word))
#define SCB_VTOR REGISTER(0xE000ED08)
#define SCB_AIRCR REGISTER(0xE000ED0C)
#define SCB_CCR REGISTER(0xE000ED14)
#define SCB_CFSR REGISTER(0xE000ED28)
#define SCB_BFAR REGISTER(0xE000ED38)
#define SCB_CLIDR REGISTER(0xE000ED78)
#define SCB_CCSIDR REGISTER(0xE000ED80)
#define SCB_CSSELR REGISTER(0xE000ED84)
#define SCB_CPACR REGISTER(0xE000ED88)
#define SCB_ICIALLU REGISTER(0xE000EF50)
#define SCB_DCISW REGISTER(0xE000EF60)

#define PAINT 0xC5A3E17Bu
#define NVIC_WORDS 2

/* From the linker script. The stack lies lowest in RAM, so that it cannot grow into any data. */
extern uint32_t stack_bottom[], stack_top[], data_image[], data_start[], data_end[], bss_start[], bss_end[];

void reset_handler(void);
void systick_handler(void);
void timer_start(void);

static inline void barrier(void) { __asm__ volatile("dsb\n isb" ::: "memory"); }

/* In assembly, so that the compiler cannot push anything between the look at the stack pointer and the painting. */
uintptr_t stack_paint(void) {
    uint32_t *word = stack_bottom, *top;
    __asm__ volatile("mov %[top], sp\n"
                     "1: stmia %[word]!, {%[paint]}\n"
                     "cmp %[word], %[top]\n"
                     "blo 1b"
                     : [word] "+&l"(word), [top] "=&l"(top)
                     : [paint] "l"(PAINT)
                     : "cc", "memory");
    return (uintptr_t)top;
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

/* `frame` is where the core pushed r0-r3, r12, lr, pc and xpsr, unless the stack had run out. */
__attribute__((used)) static void report_fault(const uint32_t *frame) {
    bool has_frame = frame >= stack_bottom && frame < stack_top;
    fault_t fault = {!has_frame || guard_is_broken(), has_frame ? frame[6] : 0, 0, 0};
#if __ARM_ARCH_ISA_THUMB >= 2
    fault.status = SCB_CFSR;
    fault.address = SCB_BFAR;
#endif
    harness_fault(&fault);
}

/* Moves to the top of the stack, over start-up frames that nothing will return to. */
__attribute__((naked)) static void fault_handler(void) {
    __asm__ volatile("mov r0, sp\n"
                     "ldr r1, 1f\n"
                     "mov sp, r1\n"
                     "bl report_fault\n"
                     ".balign 4\n"
                     "1: .word stack_top");
}

/* Only the UART asks for an interrupt. With PRIMASK set it ends the sleep, and no handler runs. */
int receive_or_sleep(void) {
    __asm__ volatile("cpsid i" ::: "memory");
    for (int word = 0; word < NVIC_WORDS; word++) NVIC_ICPR(word) = ~0u;
    int byte = board_receive();
    if (byte < 0) {
        for (int word = 0; word < NVIC_WORDS; word++) NVIC_ISER(word) = ~0u;
        __asm__ volatile("wfi" ::: "memory");
        for (int word = 0; word < NVIC_WORDS; word++) NVIC_ICER(word) = ~0u;
    }
    __asm__ volatile("cpsie i" ::: "memory");
    return byte;
}

void restart_chip(void) {
    barrier();
    SCB_AIRCR = 0x05FA0004;
    for (;;) barrier();
}

#if BOARD_MAY_HAVE_CACHES
static void start_caches(void) {
    enum { HAS_INSTRUCTION_CACHE = 1, HAS_DATA_CACHE = 2, CCR_DC = 1 << 16, CCR_IC = 1 << 17, CCR_LOB = 1 << 19 };
    if (SCB_CLIDR & HAS_INSTRUCTION_CACHE) {
        SCB_ICIALLU = 0;
        barrier();
        SCB_CCR |= CCR_IC;
    }
    if ((SCB_CLIDR & HAS_DATA_CACHE) && !(SCB_CCR & CCR_DC)) {
        SCB_CSSELR = 0;
        barrier();
        uint32_t last_set = SCB_CCSIDR >> 13 & 0x7FFF, last_way = SCB_CCSIDR >> 3 & 0x3FF;
        for (uint32_t set = 0; set <= last_set; set++) {
            for (uint32_t way = 0; way <= last_way; way++) SCB_DCISW = way << 30 | set << 5;
        }
        barrier();
        SCB_CCR |= CCR_DC;
    }
#ifdef __ARM_FEATURE_MVE
    SCB_CCR |= CCR_LOB; /* without the loop cache, a low-overhead loop branches on every trip */
#endif
    barrier();
}
#endif

/* Not inlined, because its prologue may already use the FPU. */
__attribute__((noinline)) static void start(void) {
    volatile uint32_t *to = data_start;
    for (const uint32_t *from = data_image; to < data_end;) *to++ = *from++;
    for (to = bss_start; to < bss_end;) *to++ = 0;
    stack_paint();
#if BOARD_MAY_HAVE_CACHES
    start_caches();
#endif
    uint32_t clock_hz = board_start();
    timer_start();
    harness_main(clock_hz);
}

typedef void (*handler_t)(void);

__attribute__((section(".vectors"), used)) static const struct {
    uint32_t *stack;
    handler_t reset, faults[13], systick;
} vectors = {
    stack_top,
    reset_handler,
    {fault_handler, fault_handler, fault_handler, fault_handler, fault_handler, fault_handler},
    systick_handler,
};

void reset_handler(void) {
#if BOARD_HAS_VTOR
    SCB_VTOR = (uintptr_t)&vectors; /* a bootloader that jumps here may have left its own table */
#endif
#if defined(__ARM_FP) || defined(__ARM_FEATURE_MVE)
    SCB_CPACR |= 0xFu << 20;
#endif
    barrier();
    start();
}
