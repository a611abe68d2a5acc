/* The little of Arduino that an example needs, on standard output. */
#pragma once
#include <stdio.h>

struct MockSerial {
    void begin(long) const {}
    void print(const char *text) const { printf("%s", text); }
    void println(long number) const { printf("%ld\n", number); }
};

static const MockSerial Serial = {};

inline void delay(unsigned long) {}

void setup();
void loop();
