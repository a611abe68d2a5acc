/* What the harness examples use of ESP-IDF, the Pico SDK and Zephyr, on standard input and output.
   The test gives this file the name of each header that they include. */
#ifndef KIT_STAND_IN_H
#define KIT_STAND_IN_H
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static inline int read_bytes(void *bytes, size_t count) {
    if (fread(bytes, 1, count, stdin) != count) exit(0);
    return (int)count;
}

static inline int write_bytes(const void *bytes, size_t count) {
    fwrite(bytes, 1, count, stdout);
    fflush(stdout);
    return (int)count;
}

static inline uint32_t now(void) {
    static uint32_t ticks;
    return ticks += 10;
}

/* ESP-IDF. The computer is on the chip's own USB port, so UART 0 is silent, and must not be answered. */
#define SOC_USB_SERIAL_JTAG_SUPPORTED 1
#define ESP_ERROR_CHECK(call) ((void)(call))
#define pdMS_TO_TICKS(milliseconds) (milliseconds)
#define vTaskDelay(ticks) ((void)(ticks))
#define esp_timer_get_time now
#define uart_driver_install(port, rx_bytes, tx_bytes, queue_size, queue, flags) 0
#define uart_set_baudrate(port, baud) 0
#define uart_read_bytes(port, bytes, count, ticks) 0
#define uart_write_bytes(port, bytes, count) abort()
#define usb_serial_jtag_driver_install(config) (config)
#define usb_serial_jtag_read_bytes(bytes, count, ticks) read_bytes(bytes, count)
#define usb_serial_jtag_write_bytes(bytes, count, ticks) write_bytes(bytes, count)
#define app_main(void)                                                                                                 \
    unused(void);                                                                                                      \
    int main(void)
typedef struct {
    uint32_t tx_buffer_size, rx_buffer_size;
} usb_serial_jtag_driver_config_t;

/* The Pico SDK */
#define stdio_init_all() ((void)0)
#define getchar_timeout_us(microseconds) getchar()
#define stdio_put_string(text, count, newline, translate) ((newline) || (translate) ? 0 : write_bytes(text, count))
#define time_us_32 now

/* Zephyr */
#define DEVICE_DT_GET(node) NULL
#define uart_poll_in(device, byte) ((void)(device), read_bytes(byte, 1) - 1)
#define uart_poll_out(device, byte) write_bytes(&(byte), 1)
#define k_cycle_get_32 now
#define k_yield() ((void)0)
#define sys_clock_hw_cycles_per_sec() 1000000

#endif
