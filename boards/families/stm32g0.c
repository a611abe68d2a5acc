/* STM32G0. */
#define GPIO_BASE 0x50000000u
#define GPIO_ENABLE REGISTER(0x40021034)

#define RCC_CR REGISTER(0x40021000)
#define RCC_CFGR REGISTER(0x40021008)
#define RCC_PLLCFGR REGISTER(0x4002100C)
#define RCC_APBENR1 REGISTER(0x4002103C)
#define RCC_APBENR2 REGISTER(0x40021040)
#define FLASH_ACR REGISTER(0x40022000)

#define USART1 ((uart_t){0x40013800, &RCC_APBENR2, 14, 1})
#define USART2 ((uart_t){0x40004400, &RCC_APBENR1, 17, 1})
#define USART3 ((uart_t){0x40004800, &RCC_APBENR1, 18, 1})

#include "stm32_usart.h"

#define HSI_HZ 16000000u

static bool start_pll(void) {
    enum { FROM_HSI = 2, PLLREN = 1 << 28, PLLON = 1 << 24, PLLRDY = 1 << 25, SW_PLL = 2, SWS_MASK = 7 << 3 };
    enum { INSTRUCTION_CACHE = 1 << 9, WAIT_STATES = (BOARD_MHZ - 1) / 24 };
    enum { M = 4, N = BOARD_MHZ / 2, R = 2 }; /* HSI / M * N / R */

    set_field(&FLASH_ACR, 7, INSTRUCTION_CACHE | WAIT_STATES); /* another of its bits keeps the debugger working */
    RCC_PLLCFGR = FROM_HSI | (M - 1) << 4 | N << 8 | PLLREN | (R - 1) << 29;
    RCC_CR |= PLLON;
    if (!wait_for(&RCC_CR, PLLRDY, PLLRDY)) return false;
    RCC_CFGR = SW_PLL;
    if (wait_for(&RCC_CFGR, SWS_MASK, SW_PLL << 3)) return true;
    RCC_CFGR = 0;
    return false;
}

uint32_t board_start(void) {
    uint32_t hz = start_pll() ? BOARD_HZ : HSI_HZ;
    start_usart(baud_divider(hz));
    return hz;
}
