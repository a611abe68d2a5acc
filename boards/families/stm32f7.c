/* STM32F7. */
#include "stm32f_clock.h"

#include "stm32_usart.h"

enum { ACR_PREFETCH = 1 << 8, ACR_ACCELERATOR = 1 << 9 };

uint32_t board_start(void) {
    bool has_pll = start_pll(ACR_PREFETCH | ACR_ACCELERATOR, 180);
    start_usart(baud_divider(has_pll ? BOARD_HZ / BOARD_UART.clock_divider : HSI_HZ));
    return has_pll ? BOARD_HZ : HSI_HZ;
}
