/* Start-up, the UART and flash programming for a BBC micro:bit v1 (nRF51822), whose flash controller QEMU emulates. */
#include "board.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define CLOCK_HFCLKSTART REGISTER(0x40000000)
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
#define NVMC_READY REGISTER(0x4001E400)
#define NVMC_CONFIG REGISTER(0x4001E504)
#define NVMC_ERASEPAGE REGISTER(0x4001E508)
#define NVIC_ISER REGISTER(0xE000E100)
#define NVIC_ICPR REGISTER(0xE000E280)
#define SCB_AIRCR REGISTER(0xE000ED0C)

enum { UART_INTERRUPT = 1 << 2, ON_RECEIVE = 1 << 2, READ_ONLY = 0, WRITE = 1, ERASE = 2 };

extern uint32_t stack_top[], bss_start[], bss_end[];
int main(void);

uint8_t board_receive(void) {
    for (NVIC_ICPR = UART_INTERRUPT; !UART_RXDRDY; NVIC_ICPR = UART_INTERRUPT) __asm__ volatile("wfi");
    UART_RXDRDY = 0;
    return (uint8_t)UART_RXD;
}

void board_send(uint8_t byte) {
    UART_TXDRDY = 0;
    UART_TXD = byte;
    while (!UART_TXDRDY) continue;
}

static void change_flash(uint32_t mode, volatile uint32_t *target, uint32_t value) {
    NVMC_CONFIG = mode;
    *target = value;
    while (!NVMC_READY) continue;
    NVMC_CONFIG = READ_ONLY;
}

void board_erase_page(uint32_t address) { change_flash(ERASE, &NVMC_ERASEPAGE, address); }

void board_write_word(uint32_t address, uint32_t word) { change_flash(WRITE, &REGISTER(address), word); }

void board_restart(void) {
    SCB_AIRCR = 0x05FA0004;
    for (;;) continue;
}

void reset_handler(void) {
    for (volatile uint32_t *word = bss_start; word < bss_end; word++) *word = 0;
    __asm__ volatile("cpsid i"); /* the UART's interrupt only ends a sleep */
    NVIC_ISER = UART_INTERRUPT;
    CLOCK_HFCLKSTART = 1;
    UART_PSELTXD = 24;
    UART_PSELRXD = 25;
    UART_BAUDRATE = 0x01D7E000; /* 115200 */
    UART_ENABLE = 4;
    UART_INTENSET = ON_RECEIVE;
    UART_STARTRX = 1;
    UART_STARTTX = 1;
    main();
}

static void fault_handler(void) {
    for (const char *text = "fault\n"; *text; text++) board_send((uint8_t)*text);
    for (;;) continue;
}

__attribute__((section(".vectors"), used)) static const struct {
    uint32_t *stack;
    void (*handlers[3])(void);
} vectors = {stack_top, {reset_handler, fault_handler, fault_handler}};
