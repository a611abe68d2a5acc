/* STM32L4+, such as the L4R5. */
#define GPIO_BASE 0x48000000u
#define GPIO_ENABLE REGISTER(0x4002104C)

#define RCC_CR REGISTER(0x40021000)
#define RCC_CFGR REGISTER(0x40021008)
#define RCC_PLLCFGR REGISTER(0x4002100C)
#define RCC_APB1ENR1 REGISTER(0x40021058)
#define RCC_APB1ENR2 REGISTER(0x4002105C)
#define RCC_APB2ENR REGISTER(0x40021060)
#define RCC_CCIPR REGISTER(0x40021088)
#define FLASH_ACR REGISTER(0x40022000)
#define PWR_CR2 REGISTER(0x40007004)
#define PWR_CR5 REGISTER(0x40007080)

#define USART1 ((uart_t){0x40013800, &RCC_APB2ENR, 14, 1})
#define USART2 ((uart_t){0x40004400, &RCC_APB1ENR1, 17, 1})
#define USART3 ((uart_t){0x40004800, &RCC_APB1ENR1, 18, 1})
#define LPUART1 ((uart_t){0x40008000, &RCC_APB1ENR2, 0, 1})

#include "stm32_usart.h"

#define HSI_HZ 16000000u

enum { SW_HSI = 1, SW_PLL = 3, SWS_MASK = 3 << 2 };

static bool start_pll(void) {
    enum { R1MODE = 1 << 8, FROM_HSI = 2, PLLREN = 1 << 24, PLLON = 1 << 24, PLLRDY = 1 << 25, AHB_DIV2 = 8 << 4 };
    enum { PREFETCH_AND_CACHES = 7 << 8, WAIT_STATES = (BOARD_MHZ - 1) / 20 };
    enum { M = 4, N = BOARD_MHZ / 2 }; /* HSI / M * N / 2 */

    if (BOARD_MHZ > 80) set_field(&PWR_CR5, R1MODE, 0); /* boost mode */
    set_field(&FLASH_ACR, 15, PREFETCH_AND_CACHES | WAIT_STATES);
    RCC_PLLCFGR = FROM_HSI | (M - 1) << 4 | N << 8 | PLLREN;
    RCC_CR |= PLLON;
    if (!wait_for(&RCC_CR, PLLRDY, PLLRDY)) return false;

    /* The step up must pause for a microsecond at half speed. */
    RCC_CFGR = AHB_DIV2 | SW_HSI;
    RCC_CFGR = AHB_DIV2 | SW_PLL;
    bool has_switched = wait_for(&RCC_CFGR, SWS_MASK, SW_PLL << 2);
    for (int i = 0; i < BOARD_MHZ; i++) (void)RCC_CFGR;
    RCC_CFGR = has_switched ? SW_PLL : SW_HSI;
    return has_switched;
}

uint32_t board_start(void) {
    enum { PWREN_BIT = 28, IOSV = 1 << 9, HSION = 1 << 8, HSIRDY = 1 << 10, LPUART1_FROM_HSI = 2 << 10 };
    enable_clock(&RCC_APB1ENR1, PWREN_BIT);
    PWR_CR2 |= IOSV; /* port G has a supply of its own */
    RCC_CR |= HSION;
    wait_for(&RCC_CR, HSIRDY, HSIRDY);
    RCC_CFGR = SW_HSI;
    uint32_t hz = start_pll() ? BOARD_HZ : HSI_HZ;

    /* The low-power UART divides in 256ths, and its divider would overflow on the fast clock. */
    RCC_CCIPR |= LPUART1_FROM_HSI;
    start_usart(baud_divider(BOARD_UART.address == LPUART1.address ? 256 * HSI_HZ : hz));
    return hz;
}
