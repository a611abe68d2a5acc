/* nRF51. Its Cortex-M0 has no SysTick, so TIMER0 counts the cycles. */
#include "nrf.h"

#define TIMER_START REGISTER(0x40008000)
#define TIMER_CAPTURE REGISTER(0x40008040)
#define TIMER_BITMODE REGISTER(0x40008508)
#define TIMER_PRESCALER REGISTER(0x40008510)
#define TIMER_CC REGISTER(0x40008540)

uint32_t board_start(void) {
    enum { BITS_32 = 3 };
    start_crystal_and_uart();
    TIMER_BITMODE = BITS_32;
    TIMER_PRESCALER = 0;
    TIMER_START = 1;
    return BOARD_HZ;
}

uint32_t board_counter(void) {
    TIMER_CAPTURE = 1;
    return TIMER_CC;
}
