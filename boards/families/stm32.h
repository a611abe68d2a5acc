/* Pins and UARTs, which STM32 families share. A family first defines GPIO_BASE and GPIO_ENABLE. */
#include "board.h"

typedef struct {
    uint32_t address;
    volatile uint32_t *enable;
    uint8_t enable_bit;
    uint8_t clock_divider; /* of its bus, while the PLL drives the CPU */
} uart_t;

static inline void enable_clock(volatile uint32_t *enable, uint32_t bit) {
    *enable |= 1u << bit;
    (void)*enable; /* a peripheral wakes a few cycles after its clock does */
}

static inline void connect_pin(uint32_t port, uint32_t pin) {
    enum { MODER = 0, PUPDR = 3, AFRL = 8, ALTERNATE = 2, PULL_UP = 1 };
    volatile uint32_t *gpio = &REGISTER(GPIO_BASE + 0x400 * port);
    enable_clock(&GPIO_ENABLE, port);
    set_field(&gpio[AFRL + pin / 8], 15u << pin % 8 * 4, (uint32_t)BOARD_PIN_FUNCTION << pin % 8 * 4);
    set_field(&gpio[PUPDR], 3u << pin * 2, (uint32_t)PULL_UP << pin * 2);
    set_field(&gpio[MODER], 3u << pin * 2, (uint32_t)ALTERNATE << pin * 2);
}

static inline void connect_uart(uart_t uart) {
    enable_clock(uart.enable, uart.enable_bit);
    connect_pin(BOARD_TX_PORT, BOARD_TX_PIN);
    connect_pin(BOARD_RX_PORT, BOARD_RX_PIN);
}

static inline uint32_t baud_divider(uint32_t bus_hz) { return (bus_hz + BOARD_BAUD / 2) / BOARD_BAUD; }
