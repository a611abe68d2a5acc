#include "demo.h"

#include "board.h"
#include "model.h"

enum { MAX_VALUES_SHOWN = 16, MILLION = 1000000 };

static void print(const char *text) {
    while (*text) board_send((uint8_t)*text++);
}

static void print_digits(uint64_t value, unsigned base, int min_digits) {
    char text[21], *digit = &text[20];
    for (*digit = 0; value || min_digits > 0; value /= base, min_digits--) {
        *--digit = "0123456789abcdef"[value % base];
    }
    print(digit);
}

/* Prints `value / 10^decimals`. */
static void print_number(int64_t value, int decimals) {
    uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value, unit = 1;
    for (int i = 0; i < decimals; i++) unit *= 10;
    if (value < 0) print("-");
    print_digits(magnitude / unit, 10, 1);
    if (decimals) print(".");
    print_digits(magnitude % unit, 10, decimals);
}

/* A float in millionths, saturated. Integer arithmetic keeps floating-point code out of the firmware. */
static int64_t millionths(uint32_t bits) {
    int64_t scaled = (int64_t)((bits & 0x7FFFFF) | 0x800000) * MILLION;
    int shift = (int)(bits >> 23 & 0xFF) - 150;
    if (shift >= 0) {
        scaled = shift > 18 ? INT64_MAX : scaled << shift;
    } else {
        scaled = shift < -62 ? 0 : ((scaled >> (-shift - 1)) + 1) / 2;
    }
    return bits >> 31 ? -scaled : scaled;
}

static int64_t element(const tensor_t *tensor, uint32_t index) {
    const uint8_t *first = tensor->data + index * tensor->element_bytes, *byte = first + tensor->element_bytes;
    uint64_t bits = tensor->element_kind == KIND_SIGNED && byte[-1] >= 0x80 ? UINT64_MAX : 0;
    while (byte > first) bits = bits << 8 | *--byte;
    return tensor->element_kind == KIND_FLOAT ? millionths((uint32_t)bits) : (int64_t)bits;
}

static void print_output(const tensor_t *tensor) {
    uint32_t count = tensor->bytes / tensor->element_bytes, largest = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (element(tensor, i) > element(tensor, largest)) largest = i;
        if (i >= MAX_VALUES_SHOWN) continue;
        print(" ");
        print_number(element(tensor, i), tensor->element_kind == KIND_FLOAT ? 6 : 0);
    }
    if (count > MAX_VALUES_SHOWN) print(" ...");
    if (count > 1) {
        print(" (largest at index ");
        print_number(largest, 0);
        print(")");
    }
}

void demo_fill_inputs(void) {
    tensor_t input;
    for (uint32_t index = 0; (input = harness_input(index)).data; index++) {
        tensor_t sample = harness_sample(index);
        for (uint32_t i = 0; i < input.bytes; i++) input.data[i] = sample.data[i % sample.bytes];
    }
}

void demo_print_result(int status, uint64_t ticks, uint32_t clock_hz) {
    print("\r\n" MODEL_NAME ": ");
    print_number((int64_t)(ticks * MILLION / clock_hz), 3);
    print(" ms, ");
    print_number((int64_t)ticks, 0);
    print(" clock ticks at ");
    print_number(clock_hz / MILLION, 0);
    print(" MHz");
    tensor_t output;
    for (uint32_t index = 0; !status && (output = harness_output(index)).data; index++) {
        print("\r\noutput ");
        print_number(index, 0);
        print(":");
        print_output(&output);
    }
    if (status) {
        print("\r\nthe run failed with error code ");
        print_number(status, 0);
    }
    print("\r\n");
}

void demo_print_fault(const fault_t *fault, int layer) {
    print(fault->stack_overflowed ? "\r\nStack overflow at 0x" : "\r\nHardFault at 0x");
    print_digits(fault->instruction, 16, 8);
    print(" in layer ");
    print_number(layer, 0);
    print("\r\n");
}
