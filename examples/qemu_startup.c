/* Starts newlib on QEMU's mps2-an386, a Cortex-M4. With semihosting, a program then has the computer's files and
 * terminal. Link with: --specs=rdimon.specs -Wl,--section-start=.vectors=0,-u,vectors */
#include <stdint.h>
#include <unistd.h>

void _start(void);

static void reset(void) {
    *(volatile uint32_t *)0xE000ED88 = 0xF00000; /* the FPU */
    _start();
}

static void fault(void) { _exit(3); }

const struct {
    uint32_t stack;
    void (*handlers[3])(void);
} vectors __attribute__((section(".vectors"))) = {0x20400000, {reset, fault, fault}};
