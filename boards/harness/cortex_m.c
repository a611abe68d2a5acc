/* Start-up code, the stack and fault handling for every Cortex-M. */
#include "board.h"
#include "core.h"
#include "memory.h"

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

#define NVIC_WORDS 2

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
    initialise_data();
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
