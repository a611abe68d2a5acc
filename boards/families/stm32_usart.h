/* The USART of every family here but the F4. */
#include "stm32.h"

#define USART_CR1 REGISTER(BOARD_UART.address + 0x00)
#define USART_CR3 REGISTER(BOARD_UART.address + 0x08)
#define USART_BRR REGISTER(BOARD_UART.address + 0x0C)
#define USART_ISR REGISTER(BOARD_UART.address + 0x1C)
#define USART_RDR REGISTER(BOARD_UART.address + 0x24)
#define USART_TDR REGISTER(BOARD_UART.address + 0x28)

enum { CR1_UE = 1 << 0, CR1_RE = 1 << 2, CR1_TE = 1 << 3, CR3_OVRDIS = 1 << 12, ISR_RXNE = 1 << 5, ISR_TXE = 1 << 7 };

static void start_usart(uint32_t divider) {
    connect_uart(BOARD_UART);
    USART_CR1 = 0;
    USART_CR3 = CR3_OVRDIS; /* bytes that come during a run must not block the receiver */
    USART_BRR = divider;
    USART_CR1 = CR1_UE | CR1_RE | CR1_TE;
}

int board_receive(void) { return USART_ISR & ISR_RXNE ? (uint8_t)USART_RDR : -1; }

void board_send(uint8_t byte) {
    while (!(USART_ISR & ISR_TXE)) continue;
    USART_TDR = byte;
}
