/* QEMU's RISC-V `virt` machine: a 16550 UART behind a platform-level interrupt controller (PLIC). */
#include "board.h"

#define UART_REGISTER(offset) (*(volatile uint8_t *)(BOARD_UART_ADDRESS + (offset)))
#define UART_DATA UART_REGISTER(0)
#define UART_INTERRUPT_ENABLE UART_REGISTER(1)
#define UART_FIFO_CONTROL UART_REGISTER(2)
#define UART_LINE_CONTROL UART_REGISTER(3)
#define UART_LINE_STATUS UART_REGISTER(5)

#define PLIC_PRIORITY(source) REGISTER(0x0C000000 + 4 * (source))
#define PLIC_ENABLE REGISTER(0x0C002000)
#define PLIC_CLAIM REGISTER(0x0C200004)

enum { UART_SOURCE = 10, HAS_DATA = 1 << 0, CAN_SEND = 1 << 5 };

uint32_t board_start(void) {
    enum { EIGHT_BITS = 3, FIFOS_ON = 1, ON_RECEIVE = 1 };
    UART_LINE_CONTROL = EIGHT_BITS;
    UART_FIFO_CONTROL = FIFOS_ON;
    UART_INTERRUPT_ENABLE = ON_RECEIVE;
    PLIC_PRIORITY(UART_SOURCE) = 1;
    PLIC_ENABLE = 1u << UART_SOURCE;
    return BOARD_HZ;
}

int board_receive(void) {
    uint32_t source = PLIC_CLAIM;
    if (source) PLIC_CLAIM = source; /* so that the next byte can request an interrupt again */
    return UART_LINE_STATUS & HAS_DATA ? UART_DATA : -1;
}

void board_send(uint8_t byte) {
    while (!(UART_LINE_STATUS & CAN_SEND)) continue;
    UART_DATA = byte;
}
