#include "Arduino.h"

MockSerial Serial;

/* A sketch that only prints gets one turn, so that its test can end. */
int main() {
    setup();
    do {
        loop();
    } while (Serial.is_listening);
}
