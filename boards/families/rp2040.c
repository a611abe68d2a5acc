/* RP2040 with a 12 MHz crystal. The harness listens on USB and on a UART, and answers where it was last spoken to. */
#include "board.h"
#include "rp2040_usb.h"

#define CLK_REF_CTRL REGISTER(0x40008030)
#define CLK_REF_SELECTED REGISTER(0x40008038)
#define CLK_SYS_CTRL REGISTER(0x4000803C)
#define CLK_SYS_DIV REGISTER(0x40008040)
#define CLK_SYS_SELECTED REGISTER(0x40008044)
#define CLK_PERI_CTRL REGISTER(0x40008048)
#define CLK_USB_CTRL REGISTER(0x40008054)
#define RESETS_RESET REGISTER(0x4000C000)
#define RESETS_DONE REGISTER(0x4000C008)
#define GPIO_CTRL(pin) REGISTER(0x40014004 + 8 * (pin))
#define PAD(pin) REGISTER(0x4001C004 + 4 * (pin))
#define XOSC_CTRL REGISTER(0x40024000)
#define XOSC_STATUS REGISTER(0x40024004)
#define XOSC_STARTUP REGISTER(0x4002400C)
#define PLL_SYS 0x40028000
#define PLL_USB 0x4002C000

#define UART0 0x40034000
#define UART1 0x40038000
#define UART_DR REGISTER(BOARD_UART + 0x00)
#define UART_FR REGISTER(BOARD_UART + 0x18)
#define UART_IBRD REGISTER(BOARD_UART + 0x24)
#define UART_FBRD REGISTER(BOARD_UART + 0x28)
#define UART_LCR_H REGISTER(BOARD_UART + 0x2C)
#define UART_CR REGISTER(BOARD_UART + 0x30)

#define CRYSTAL_HZ 12000000u

enum { RESET_GPIO = 1 << 5 | 1 << 8, RESET_PLLS = 3 << 12, RESET_UARTS = 3 << 22, RESET_USB = 1 << 24 };
enum { CLOCK_ON = 1 << 11 };

static bool was_called_on_uart;

static void reset_blocks(uint32_t blocks) {
    RESETS_RESET |= blocks;
    RESETS_RESET &= ~blocks;
    wait_for(&RESETS_DONE, blocks, blocks);
}

/* Its output is 12 MHz * multiplier / first_divider / second_divider. The product must be from 750 to 1600 MHz. */
static bool start_pll(uint32_t address, uint32_t multiplier, uint32_t first_divider, uint32_t second_divider) {
    enum { CS, PWR, FBDIV, PRIM };
    enum { PLL_OFF = 1 << 0, DIVIDERS_OFF = 1 << 3, VCO_OFF = 1 << 5 };
    const uint32_t locked = 1u << 31;
    volatile uint32_t *pll = &REGISTER(address);
    pll[FBDIV] = multiplier;
    set_field(&pll[PWR], PLL_OFF | VCO_OFF, 0);
    if (!wait_for(&pll[CS], locked, locked)) return false;
    pll[PRIM] = first_divider << 16 | second_divider << 12;
    set_field(&pll[PWR], DIVIDERS_OFF, 0);
    return true;
}

static uint32_t start_clocks(void) {
    enum { ON_AT_1_TO_15_MHZ = 0xFAB << 12 | 0xAA0, ABOUT_6_MS = 6 * CRYSTAL_HZ / 1000 / 256 };
    enum { REF_FROM_CRYSTAL = 2, SYS_FROM_REF = 0, SYS_FROM_PLL = 1, UNDIVIDED = 1 << 8 };
    const uint32_t stable = 1u << 31;

    /* A bootloader or debugger may have left the CPU on a PLL, which is about to be reset. */
    set_field(&CLK_SYS_CTRL, 1, SYS_FROM_REF);
    wait_for(&CLK_SYS_SELECTED, 3, 1 << SYS_FROM_REF);
    CLK_SYS_CTRL = SYS_FROM_REF;
    CLK_SYS_DIV = UNDIVIDED;

    XOSC_STARTUP = ABOUT_6_MS;
    XOSC_CTRL = ON_AT_1_TO_15_MHZ;
    wait_for(&XOSC_STATUS, stable, stable);
    CLK_REF_CTRL = REF_FROM_CRYSTAL;
    wait_for(&CLK_REF_SELECTED, 7, 1 << REF_FROM_CRYSTAL);

    reset_blocks(RESET_PLLS);
    start_pll(PLL_USB, 100, 5, 5);
    if (!start_pll(PLL_SYS, BOARD_MHZ, 6, 2)) return CRYSTAL_HZ;
    CLK_SYS_CTRL = SYS_FROM_PLL;
    wait_for(&CLK_SYS_SELECTED, 3, 1 << SYS_FROM_PLL);
    return BOARD_HZ;
}

static void start_uart(uint32_t hz) {
    enum { EIGHT_BITS_WITH_FIFOS = 3 << 5 | 1 << 4, TX_AND_RX_ON = 3 << 8 | 1, UART_FUNCTION = 2 };
    enum { PULLS = 3 << 2, PULL_UP = 1 << 3 };
    uint32_t sixty_fourths = (4 * hz + BOARD_BAUD / 2) / BOARD_BAUD; /* of a divider to 16 ticks a bit */
    UART_IBRD = sixty_fourths / 64;
    UART_FBRD = sixty_fourths % 64;
    UART_LCR_H = EIGHT_BITS_WITH_FIFOS;
    UART_CR = TX_AND_RX_ON;
    set_field(&PAD(BOARD_RX_PIN), PULLS, PULL_UP); /* so that an open pin is an idle line */
    GPIO_CTRL(BOARD_TX_PIN) = UART_FUNCTION;
    GPIO_CTRL(BOARD_RX_PIN) = UART_FUNCTION;
}

uint32_t board_start(void) {
    uint32_t hz = start_clocks();
    CLK_PERI_CTRL = CLOCK_ON; /* from the CPU's clock */
    CLK_USB_CTRL = CLOCK_ON;  /* from the USB PLL */
    reset_blocks(RESET_GPIO | RESET_UARTS | RESET_USB);
    start_uart(hz);
    usb_start();
    return hz;
}

int board_receive(void) {
    enum { RX_EMPTY = 1 << 4 };
    int byte = usb_receive();
    if (byte < 0 && (UART_FR & RX_EMPTY)) return -1;
    was_called_on_uart = byte < 0;
    return was_called_on_uart ? (uint8_t)UART_DR : byte;
}

void board_send(uint8_t byte) {
    enum { TX_FULL = 1 << 5 };
    if (usb_is_open() && !was_called_on_uart) {
        usb_send(byte);
        return;
    }
    while (UART_FR & TX_FULL) continue;
    UART_DR = byte;
}
