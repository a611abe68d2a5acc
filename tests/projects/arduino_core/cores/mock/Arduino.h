/* The little of Arduino that the examples need. Text goes to standard output.
   Raw bytes and the clock are those of QEMU's mps2-an386, so a sketch that uses them runs only there. */
#pragma once
#include <stdint.h>
#include <stdio.h>

#define MOCK_REGISTER(address) (*reinterpret_cast<volatile uint32_t *>(address))

class MockSerial {
  public:
    void begin(long) const {}
    void print(const char *text) const { printf("%s", text); }
    void println(long number) const { printf("%ld\n", number); }

    int read() {
        if (!is_listening) {
            MOCK_REGISTER(UART_DIVIDER) = 217;
            MOCK_REGISTER(UART_CONTROL) = TX | RX;
            MOCK_REGISTER(COUNTER_PRESCALER) = 24;
            is_listening = MOCK_REGISTER(UART_DATA) < 256; /* QEMU offers input only after a read */
        }
        return MOCK_REGISTER(UART_STATE) & RX ? static_cast<uint8_t>(MOCK_REGISTER(UART_DATA)) : -1;
    }

    void write(const uint8_t *bytes, size_t count) const {
        for (size_t i = 0; i < count; i++) {
            while (MOCK_REGISTER(UART_STATE) & TX) continue;
            MOCK_REGISTER(UART_DATA) = bytes[i];
        }
    }

    bool is_listening;

  private:
    enum { UART_DATA = 0x40004000, UART_STATE = 0x40004004, UART_CONTROL = 0x40004008, UART_DIVIDER = 0x40004010 };
    enum { COUNTER_PRESCALER = 0x4002801C, TX = 1, RX = 2 };
};

extern MockSerial Serial;

inline void delay(unsigned long) {}
inline unsigned long micros() { return MOCK_REGISTER(0x40028018); }

void setup();
void loop();
