/* The clock tree and bus map that the STM32F4 and F7 share. */
#define GPIO_BASE 0x40020000u
#define GPIO_ENABLE REGISTER(0x40023830)

#include "board.h"

#define RCC_CR REGISTER(0x40023800)
#define RCC_PLLCFGR REGISTER(0x40023804)
#define RCC_CFGR REGISTER(0x40023808)
#define RCC_APB1ENR REGISTER(0x40023840)
#define RCC_APB2ENR REGISTER(0x40023844)
#define FLASH_ACR REGISTER(0x40023C00)
#define PWR_CR REGISTER(0x40007000)
#define PWR_CSR REGISTER(0x40007004)

#define USART1 ((uart_t){0x40011000, &RCC_APB2ENR, 4, 2})
#define USART2 ((uart_t){0x40004400, &RCC_APB1ENR, 17, 4})
#define USART3 ((uart_t){0x40004800, &RCC_APB1ENR, 18, 4})
#define USART6 ((uart_t){0x40011400, &RCC_APB2ENR, 5, 2})

#define HSI_HZ 16000000u

static bool start_overdrive(void) {
    enum { ENABLE = 1 << 16, SWITCH = 1 << 17 };
    PWR_CR |= ENABLE;
    if (!wait_for(&PWR_CSR, ENABLE, ENABLE)) return false;
    PWR_CR |= SWITCH;
    return wait_for(&PWR_CSR, SWITCH, SWITCH);
}

/* Runs the CPU from the PLL. On failure it stays on the internal oscillator, with undivided buses. */
static bool start_pll(uint32_t flash_features, uint32_t max_mhz_without_overdrive) {
    enum { PWREN = 1 << 28, SCALE_1 = 3 << 14, PLLON = 1 << 24, PLLRDY = 1 << 25, PLLR_MASK = 7 << 28 };
    enum { APB1_DIV4 = 5 << 10, APB2_DIV2 = 4 << 13, SW_PLL = 2, SWS_MASK = 3 << 2, SWS_PLL = 2 << 2 };
    /* The VCO takes HSI / 16 = 1 MHz, so N is its output in MHz. On the F401 both must be from 192 to 432.
       Q keeps the USB clock within 48 MHz. */
    enum { M = 16, P = BOARD_MHZ >= 96 ? 2 : 4, N = BOARD_MHZ * P, Q = 9, WAIT_STATES = (BOARD_MHZ - 1) / 30 };

    RCC_APB1ENR |= PWREN;
    (void)RCC_APB1ENR;
    if (BOARD_MHZ > 84) PWR_CR |= SCALE_1;
    RCC_PLLCFGR = (RCC_PLLCFGR & PLLR_MASK) | M | N << 6 | (P / 2 - 1) << 16 | Q << 24;
    FLASH_ACR = flash_features | WAIT_STATES;
    RCC_CR |= PLLON;
    bool is_ready = wait_for(&RCC_CR, PLLRDY, PLLRDY) && (BOARD_MHZ <= max_mhz_without_overdrive || start_overdrive());
    if (is_ready) {
        RCC_CFGR = APB1_DIV4 | APB2_DIV2;
        RCC_CFGR |= SW_PLL;
        if (wait_for(&RCC_CFGR, SWS_MASK, SWS_PLL)) return true;
    }
    RCC_CFGR = 0;
    return false;
}
