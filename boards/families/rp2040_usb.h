/* A USB serial port on the RP2040. It uses no interrupts: each of these functions also answers the host's requests. */
#ifndef RP2040_USB_H
#define RP2040_USB_H

#include "board.h"

/* The controller must be out of reset, with its 48 MHz clock running. */
void usb_start(void);

/* Whether a program on the host has the port open, which it shows by raising DTR. */
bool usb_is_open(void);

/* Sends what is queued. Returns the next byte from the host, or -1. */
int usb_receive(void);

/* Queues a byte, or drops it if the host has stopped reading. */
void usb_send(uint8_t byte);

#endif
