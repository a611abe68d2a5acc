/* Arm's MPS2 and MPS3 FPGA images, whose clock is fixed and whose UART has its own pins. */
#include "board.h"

#define UART_DATA REGISTER(BOARD_UART_ADDRESS + 0x00)
#define UART_STATE REGISTER(BOARD_UART_ADDRESS + 0x04)
#define UART_CONTROL REGISTER(BOARD_UART_ADDRESS + 0x08)
#define UART_INTCLEAR REGISTER(BOARD_UART_ADDRESS + 0x0C)
#define UART_BAUDDIV REGISTER(BOARD_UART_ADDRESS + 0x10)

enum { TX = 1 << 0, RX = 1 << 1, RX_INTERRUPT = 1 << 3 };

uint32_t board_start(void) {
    UART_BAUDDIV = BOARD_HZ / BOARD_BAUD;
    UART_CONTROL = TX | RX | RX_INTERRUPT;
    (void)UART_DATA; /* QEMU offers input only after a read */
    return BOARD_HZ;
}

int board_receive(void) {
    UART_INTCLEAR = RX;
    return UART_STATE & RX ? (uint8_t)UART_DATA : -1;
}

void board_send(uint8_t byte) {
    while (UART_STATE & TX) continue;
    UART_DATA = byte;
}
