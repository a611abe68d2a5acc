/* STM32H742, H743, H750 and H753. More than 400 MHz needs silicon revision V.
   Other H7s stay on the internal oscillator, with their power supply as it was. */
#define GPIO_BASE 0x58020000u
#define GPIO_ENABLE REGISTER(0x580244E0)

#define RCC_CR REGISTER(0x58024400)
#define RCC_CFGR REGISTER(0x58024410)
#define RCC_D1CFGR REGISTER(0x58024418)
#define RCC_D2CFGR REGISTER(0x5802441C)
#define RCC_D3CFGR REGISTER(0x58024420)
#define RCC_PLLCKSELR REGISTER(0x58024428)
#define RCC_PLLCFGR REGISTER(0x5802442C)
#define RCC_PLL1DIVR REGISTER(0x58024430)
#define RCC_APB1LENR REGISTER(0x580244E8)
#define RCC_APB2ENR REGISTER(0x580244F0)
#define RCC_APB4ENR REGISTER(0x580244F4)
#define PWR_CSR1 REGISTER(0x58024804)
#define PWR_CR3 REGISTER(0x5802480C)
#define PWR_D3CR REGISTER(0x58024818)
#define SYSCFG_PWRCR REGISTER(0x5800042C)
#define SYSCFG_PKGR REGISTER(0x58000524)
#define FLASH_ACR REGISTER(0x52002000)
#define DBGMCU_IDCODE REGISTER(0x5C001000)
#define LINE_IDENTIFIER REGISTER(0x1FF1E8C0)

#define USART1 ((uart_t){0x40011000, &RCC_APB2ENR, 4, 4})
#define USART2 ((uart_t){0x40004400, &RCC_APB1LENR, 17, 4})
#define USART3 ((uart_t){0x40004800, &RCC_APB1LENR, 18, 4})
#define USART6 ((uart_t){0x40011400, &RCC_APB2ENR, 5, 4})

#include "stm32_usart.h"

#define HSI_HZ 64000000u

/* Whether the core can only be fed by the linear regulator. Other H7s have a switching one, whose enable bit is in
   PWR_CR3. If a board is wired for that, choosing the LDO cuts the core's power, and the debugger's access with it. */
static bool has_only_ldo(void) {
    enum { H74X_AND_H75X = 0x450, SYSCFGEN_BIT = 1, SINGLE_CORE_PACKAGES = 1 << 0 | 1 << 2 | 1 << 5 | 1 << 8 };
    if ((DBGMCU_IDCODE & 0xFFF) != H74X_AND_H75X) return false;

    /* The dual-core chips have the same id, and one of their package codes is shared too. */
    enable_clock(&RCC_APB4ENR, SYSCFGEN_BIT);
    if (!(SINGLE_CORE_PACKAGES >> (SYSCFG_PKGR & 15) & 1)) return false;
    uint32_t last_letter = LINE_IDENTIFIER & 0xFF; /* of "H745", "H747", "H755" or "H757" */
    return last_letter != '5' && last_letter != '7';
}

static bool raise_voltage(void) {
    enum { SUPPLY_MASK = 7, LDO = 2, READY = 1 << 13, SCALE_1 = 3 << 14, OVERDRIVE = 1 };
    set_field(&PWR_CR3, SUPPLY_MASK, LDO);
    if (!wait_for(&PWR_CSR1, READY, READY)) return false;
    PWR_D3CR |= SCALE_1;
    if (!wait_for(&PWR_D3CR, READY, READY)) return false;
    if (BOARD_MHZ > 400) {
        SYSCFG_PWRCR |= OVERDRIVE;
        (void)SYSCFG_PWRCR;
    }
    return wait_for(&PWR_D3CR, READY, READY);
}

static bool start_pll(void) {
    enum { INPUT_4_TO_8_MHZ = 2 << 2, DIVP1EN = 1 << 16, PLLON = 1 << 24, PLLRDY = 1 << 25 };
    enum { AHB_DIV2 = 8, APB_DIV2 = 4, SW_PLL = 3, SWS_MASK = 7 << 3, WAIT_STATES = 4, WRHIGHFREQ = 2 << 4 };
    enum { M = 16, N = BOARD_MHZ / 2, P = 2 }; /* HSI / M * N / P */

    set_field(&RCC_PLLCKSELR, 0x3F3, M << 4);
    RCC_PLLCFGR = INPUT_4_TO_8_MHZ | DIVP1EN;
    set_field(&RCC_PLL1DIVR, 0xFFFF, (N - 1) | (P - 1) << 9);
    RCC_CR |= PLLON;
    if (!wait_for(&RCC_CR, PLLRDY, PLLRDY)) return false;
    FLASH_ACR = WAIT_STATES | WRHIGHFREQ;
    RCC_D1CFGR = AHB_DIV2 | APB_DIV2 << 4;
    RCC_D2CFGR = APB_DIV2 << 4 | APB_DIV2 << 8;
    RCC_D3CFGR = APB_DIV2 << 4;
    RCC_CFGR = SW_PLL;
    if (wait_for(&RCC_CFGR, SWS_MASK, SW_PLL << 3)) return true;
    RCC_CFGR = 0;
    RCC_D1CFGR = 0;
    RCC_D2CFGR = 0;
    return false;
}

uint32_t board_start(void) {
    bool has_pll = has_only_ldo() && raise_voltage() && start_pll();
    start_usart(baud_divider(has_pll ? BOARD_HZ / BOARD_UART.clock_divider : HSI_HZ));
    return has_pll ? BOARD_HZ : HSI_HZ;
}
