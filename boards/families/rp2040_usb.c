/* A full-speed USB device of the CDC ACM class, for which every operating system has a driver. */
#include "rp2040_usb.h"

#define USB_ADDRESS REGISTER(0x50110000)
#define USB_MAIN_CTRL REGISTER(0x50110040)
#define USB_SIE_CTRL REGISTER(0x5011004C)
#define USB_SIE_STATUS REGISTER(0x50110050)
#define USB_BUFF_STATUS REGISTER(0x50110058)
#define USB_EP_STALL_ARM REGISTER(0x50110068)
#define USB_MUXING REGISTER(0x50110074)
#define USB_PWR REGISTER(0x50110078)

/* The controller's own RAM holds the last SETUP packet, two control words for each pipe, and the packets. */
#define USB_RAM ((volatile uint8_t *)0x50100000)
#define PIPE_CONTROL(pipe) REGISTER(0x50100000 + 4 * (pipe))
#define BUFFER_CONTROL(pipe) REGISTER(0x50100080 + 4 * (pipe))

/* A pipe is one direction of an endpoint, numbered as the controller does: twice the endpoint, plus 1 for OUT. */
typedef enum { CONTROL_IN = 0, CONTROL_OUT = 1, NOTIFY_IN = 2, DATA_IN = 4, DATA_OUT = 5 } pipe_t;

enum { PACKET_BYTES = 64, CONTROL_PACKET_AT = 0x100, NOTIFY_PACKET_AT = 0x180, IN_PACKET_AT = 0x1C0 };
enum { OUT_PACKET_AT = 0x200, RAM_BYTES = 4096 };
enum { LENGTH = 0x3FF, AVAILABLE = 1 << 10, STALL = 1 << 11, DATA1 = 1 << 13, FULL = 1 << 15 };

/* clang-format off */
static const uint8_t device_descriptor[] = {
    18, 1, 0x00, 0x02, 2, 0, 0, PACKET_BYTES, /* USB 2.0, a communications device */
    0x8A, 0x2E, 0x0A, 0x00, 0x00, 0x01,       /* Raspberry Pi's ids for a Pico's serial port */
    0, 0, 0, 1,                               /* no strings, one configuration */
};
static const uint8_t configuration_descriptor[] = {
    9, 2, 67, 0, 2, 1, 0, 0x80, 50,    /* two interfaces, 100 mA from the bus */
    9, 4, 0, 0, 1, 2, 2, 0, 0,         /* interface 0 controls the line */
    5, 0x24, 0, 0x10, 0x01,            /* CDC 1.10 */
    5, 0x24, 1, 0, 1,                  /* no call management */
    4, 0x24, 2, 2,                     /* it takes line codings and DTR */
    5, 0x24, 6, 0, 1,                  /* it goes with interface 1 */
    7, 5, 0x81, 3, 8, 0, 255,          /* notifications, of which there are none */
    9, 4, 1, 0, 2, 10, 0, 0, 0,        /* interface 1 carries the data */
    7, 5, 0x02, 2, PACKET_BYTES, 0, 0, /* bulk OUT */
    7, 5, 0x82, 2, PACKET_BYTES, 0, 0, /* bulk IN */
};
/* clang-format on */

/* The rate means nothing over USB, but hosts expect to read back what they set. */
static uint8_t line_coding[7] = {0x00, 0xC2, 0x01, 0x00, 0, 0, 8};

static struct {
    const uint8_t *reply; /* what is left of the answer to a control request */
    uint8_t reply_bytes;
    uint8_t address;
    uint8_t next_is_data1; /* a bit for each pipe */
    uint8_t queued, received, taken;
    bool is_configured, is_open, is_sending, awaits_line_coding;
} usb;

/* Hands a pipe's buffer to the controller. */
static void start_packet(pipe_t pipe, uint32_t bytes) {
    uint32_t control = bytes | (pipe % 2 ? 0 : FULL) | (usb.next_is_data1 >> pipe & 1 ? DATA1 : 0);
    usb.next_is_data1 ^= 1u << pipe;
    BUFFER_CONTROL(pipe) = control;
    /* The controller runs on a slower clock, and must see the other bits before AVAILABLE. */
    for (int i = 0; i < 12; i++) __asm__ volatile("nop");
    BUFFER_CONTROL(pipe) = control | AVAILABLE;
}

/* No answer here fills its last packet, so none needs an empty packet to end it. */
static void continue_reply(void) {
    uint8_t bytes = usb.reply_bytes < PACKET_BYTES ? usb.reply_bytes : PACKET_BYTES;
    for (uint8_t i = 0; i < bytes; i++) USB_RAM[CONTROL_PACKET_AT + i] = *usb.reply++;
    usb.reply_bytes -= bytes;
    start_packet(CONTROL_IN, bytes);
}

static void reply(const uint8_t *data, uint8_t bytes, uint32_t wanted) {
    usb.reply = data;
    usb.reply_bytes = bytes < wanted ? bytes : (uint8_t)wanted;
    continue_reply();
    start_packet(CONTROL_OUT, 0); /* for the host's acknowledgement */
}

static void acknowledge(void) { start_packet(CONTROL_IN, 0); }

static void refuse(void) {
    USB_EP_STALL_ARM = 1u << CONTROL_IN | 1u << CONTROL_OUT;
    BUFFER_CONTROL(CONTROL_IN) = STALL;
    BUFFER_CONTROL(CONTROL_OUT) = STALL;
}

static void restart_pipe(pipe_t pipe) {
    BUFFER_CONTROL(pipe) = 0;
    USB_BUFF_STATUS = 1u << pipe;
    usb.next_is_data1 &= ~(1u << pipe);
    if (pipe == DATA_IN) {
        usb.queued = 0;
        usb.is_sending = false;
    } else if (pipe == DATA_OUT) {
        usb.received = usb.taken = 0;
        start_packet(DATA_OUT, PACKET_BYTES);
    }
}

static void handle_setup(void) {
    /* A request's code, with its type in the low byte. */
    enum { GET_DEVICE_STATUS = 0x0080, GET_INTERFACE_STATUS, GET_ENDPOINT_STATUS, CLEAR_HALT = 0x0102 };
    enum { SET_ADDRESS = 0x0500, GET_DESCRIPTOR = 0x0680, GET_CONFIGURATION = 0x0880, SET_CONFIGURATION = 0x0900 };
    enum { SET_LINE_CODING = 0x2021, GET_LINE_CODING = 0x21A1, SET_CONTROL_LINES = 0x2221 };
    enum { DEVICE = 0x100, CONFIGURATION = 0x200, DTR = 1, TO_INTERFACE = 1 };
    static const uint8_t zeros[2];

    uint32_t first = REGISTER(USB_RAM), second = REGISTER(USB_RAM + 4);
    uint32_t request = first & 0xFFFF, value = first >> 16, index = second & 0xFFFF, wanted = second >> 16;
    BUFFER_CONTROL(CONTROL_IN) = 0;
    BUFFER_CONTROL(CONTROL_OUT) = 0;
    usb.next_is_data1 |= 1u << CONTROL_IN | 1u << CONTROL_OUT;
    usb.reply_bytes = 0;
    usb.awaits_line_coding = request == SET_LINE_CODING;

    if (request == GET_DESCRIPTOR && value == DEVICE) {
        reply(device_descriptor, sizeof device_descriptor, wanted);
    } else if (request == GET_DESCRIPTOR && value == CONFIGURATION) {
        reply(configuration_descriptor, sizeof configuration_descriptor, wanted);
    } else if (request >= GET_DEVICE_STATUS && request <= GET_ENDPOINT_STATUS) {
        reply(zeros, sizeof zeros, wanted);
    } else if (request == GET_CONFIGURATION) {
        reply((const uint8_t *)&usb.is_configured, 1, wanted);
    } else if (request == GET_LINE_CODING) {
        reply(line_coding, sizeof line_coding, wanted);
    } else if (request == SET_LINE_CODING) {
        start_packet(CONTROL_OUT, sizeof line_coding);
    } else if (request == SET_ADDRESS) {
        usb.address = (uint8_t)value;
        acknowledge();
    } else if (request == SET_CONFIGURATION) {
        usb.is_configured = value != 0;
        restart_pipe(DATA_IN);
        restart_pipe(DATA_OUT);
        acknowledge();
    } else if (request == CLEAR_HALT) {
        if (index % 16 == DATA_IN / 2) restart_pipe(index & 0x80 ? DATA_IN : DATA_OUT);
        acknowledge();
    } else if ((request | TO_INTERFACE) == SET_CONTROL_LINES) { /* some hosts address it to the device */
        usb.is_open = value & DTR;
        acknowledge();
    } else {
        refuse();
    }
}

static void handle_finished_packets(void) {
    uint32_t finished = USB_BUFF_STATUS;
    if (!finished) return;
    USB_BUFF_STATUS = finished;
    if (finished & 1u << CONTROL_IN) {
        USB_ADDRESS = usb.address; /* a new address counts only once its request is acknowledged */
        if (usb.reply_bytes) continue_reply();
    }
    if ((finished & 1u << CONTROL_OUT) && usb.awaits_line_coding) {
        for (unsigned i = 0; i < sizeof line_coding; i++) line_coding[i] = USB_RAM[CONTROL_PACKET_AT + i];
        usb.awaits_line_coding = false;
        acknowledge();
    }
    if (finished & 1u << DATA_IN) usb.is_sending = false;
    if (finished & 1u << DATA_OUT) {
        usb.received = BUFFER_CONTROL(DATA_OUT) & LENGTH;
        usb.taken = 0;
        usb.is_open = true; /* whoever writes is listening, with or without DTR */
        if (!usb.received) start_packet(DATA_OUT, PACKET_BYTES);
    }
}

static void poll(void) {
    enum { SETUP_RECEIVED = 1 << 17, BUS_RESET = 1 << 19 };
    /* The status is read first, so that packets which finished before a new request are handled before it. */
    uint32_t status = USB_SIE_STATUS;
    handle_finished_packets();
    if (status & BUS_RESET) {
        USB_SIE_STATUS = BUS_RESET;
        USB_ADDRESS = usb.address = 0;
        usb.is_configured = usb.is_open = false;
    }
    if (status & SETUP_RECEIVED) {
        USB_SIE_STATUS = SETUP_RECEIVED;
        handle_setup();
    }
}

void usb_start(void) {
    enum { TO_PHY = 1 << 0, SOFT_CONNECT = 1 << 3, VBUS_IS_ON = 3 << 2, ENABLE = 1 };
    enum { PULL_UP = 1 << 16, REPORT_PACKETS = 1 << 29, BULK = 2 << 26, INTERRUPT = 3 << 26 };
    const uint32_t pipe_on = 1u << 31 | REPORT_PACKETS;
    for (int offset = 0; offset < RAM_BYTES; offset += 4) REGISTER(USB_RAM + offset) = 0;
    PIPE_CONTROL(NOTIFY_IN) = pipe_on | INTERRUPT | NOTIFY_PACKET_AT;
    PIPE_CONTROL(DATA_IN) = pipe_on | BULK | IN_PACKET_AT;
    PIPE_CONTROL(DATA_OUT) = pipe_on | BULK | OUT_PACKET_AT;
    USB_MUXING = TO_PHY | SOFT_CONNECT;
    USB_PWR = VBUS_IS_ON; /* the Pico does not wire VBUS to the controller */
    USB_MAIN_CTRL = ENABLE;
    USB_SIE_CTRL = REPORT_PACKETS | PULL_UP;
}

bool usb_is_open(void) { return usb.is_configured && usb.is_open; }

static void flush(void) {
    if (!usb.queued) return;
    usb.is_sending = true;
    start_packet(DATA_IN, usb.queued);
    usb.queued = 0;
}

int usb_receive(void) {
    poll();
    flush();
    if (usb.taken == usb.received) return -1;
    int byte = USB_RAM[OUT_PACKET_AT + usb.taken++];
    if (usb.taken == usb.received) start_packet(DATA_OUT, PACKET_BYTES);
    return byte;
}

void usb_send(uint8_t byte) {
    enum { POLLS_IN_ABOUT_20_MS = 400 * BOARD_MHZ };
    for (int polls = 0; usb.is_sending && polls < POLLS_IN_ABOUT_20_MS; polls++) poll();
    if (usb.is_sending) return;
    USB_RAM[IN_PACKET_AT + usb.queued++] = byte;
    /* A full packet would tell the host to wait for more before it passes the data on. */
    if (usb.queued == PACKET_BYTES - 1) flush();
}
