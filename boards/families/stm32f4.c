/* STM32F4. */
#include "stm32f_clock.h"

#include "stm32.h"

#define USART_SR REGISTER(BOARD_UART.address + 0x00)
#define USART_DR REGISTER(BOARD_UART.address + 0x04)
#define USART_BRR REGISTER(BOARD_UART.address + 0x08)
#define USART_CR1 REGISTER(BOARD_UART.address + 0x0C)

enum { SR_ORE = 1 << 3, SR_RXNE = 1 << 5, SR_TXE = 1 << 7 };
enum { CR1_RE = 1 << 2, CR1_TE = 1 << 3, CR1_RXNEIE = 1 << 5, CR1_UE = 1 << 13 };
enum { ACR_PREFETCH = 1 << 8, ACR_INSTRUCTION_CACHE = 1 << 9, ACR_DATA_CACHE = 1 << 10 };

uint32_t board_start(void) {
    bool has_pll = start_pll(ACR_PREFETCH | ACR_INSTRUCTION_CACHE | ACR_DATA_CACHE, 168);
    uint32_t hz = has_pll ? BOARD_HZ : HSI_HZ;
    connect_uart(BOARD_UART);
    USART_BRR = baud_divider(has_pll ? hz / BOARD_UART.clock_divider : hz);
    USART_CR1 = CR1_UE | CR1_RE | CR1_TE | CR1_RXNEIE;
    return hz;
}

/* Reading both registers also clears an overrun. */
int board_receive(void) { return USART_SR & (SR_RXNE | SR_ORE) ? (uint8_t)USART_DR : -1; }

void board_send(uint8_t byte) {
    while (!(USART_SR & SR_TXE)) continue;
    USART_DR = byte;
}
