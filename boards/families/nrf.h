/* The crystal, pins and UART that the nRF51 and nRF52 share. */
#include "board.h"

#define CLOCK_HFCLKSTART REGISTER(0x40000000)
#define CLOCK_HFCLKSTARTED REGISTER(0x40000100)
#define UART_STARTRX REGISTER(0x40002000)
#define UART_STARTTX REGISTER(0x40002008)
#define UART_RXDRDY REGISTER(0x40002108)
#define UART_TXDRDY REGISTER(0x4000211C)
#define UART_INTENSET REGISTER(0x40002304)
#define UART_ENABLE REGISTER(0x40002500)
#define UART_PSELTXD REGISTER(0x4000250C)
#define UART_PSELRXD REGISTER(0x40002514)
#define UART_RXD REGISTER(0x40002518)
#define UART_TXD REGISTER(0x4000251C)
#define UART_BAUDRATE REGISTER(0x40002524)
#define GPIO_OUTSET(port) REGISTER(0x50000508 + 0x300 * (port))
#define GPIO_PIN_CNF(port, pin) REGISTER(0x50000700 + 0x300 * (port) + 4 * (pin))

static void start_crystal_and_uart(void) {
    enum { OUTPUT = 3, INPUT_WITH_PULL_UP = 3 << 2, ENABLED = 4, RXDRDY_INTERRUPT = 1 << 2 };
    CLOCK_HFCLKSTART = 1; /* the internal oscillator is too inexact for a UART */
    wait_for(&CLOCK_HFCLKSTARTED, 1, 1);
    GPIO_OUTSET(BOARD_TX_PORT) = 1u << BOARD_TX_PIN;
    GPIO_PIN_CNF(BOARD_TX_PORT, BOARD_TX_PIN) = OUTPUT;
    GPIO_PIN_CNF(BOARD_RX_PORT, BOARD_RX_PIN) = INPUT_WITH_PULL_UP;
    UART_PSELTXD = 32 * BOARD_TX_PORT + BOARD_TX_PIN;
    UART_PSELRXD = 32 * BOARD_RX_PORT + BOARD_RX_PIN;
    /* A 20-bit fraction of 16 MHz, at the top of the word. */
    UART_BAUDRATE = (uint32_t)((((uint64_t)BOARD_BAUD << 20) + 8000000) / 16000000) << 12;
    UART_ENABLE = ENABLED;
    UART_INTENSET = RXDRDY_INTERRUPT;
    UART_STARTRX = 1;
    UART_STARTTX = 1;
}

int board_receive(void) {
    if (!UART_RXDRDY) return -1;
    UART_RXDRDY = 0; /* before the read, which raises it again if more bytes wait */
    return (uint8_t)UART_RXD;
}

void board_send(uint8_t byte) {
    UART_TXDRDY = 0;
    UART_TXD = byte;
    while (!UART_TXDRDY) continue;
}
