/* Firmware that holds no model of its own. It runs the newest sound one of two flash slots, and takes a new model over
   the serial line into the other slot. README.md lists the commands. */
#include <stdbool.h>

#include "board.h"
#include "mcucc_module.h"

#define SLOT(index) (0x10000u + 0x8000u * (uint32_t)(index))
/* A slot's last word counts the updates, so that the firmware knows the newer slot after a restart. */
#define IMAGE_BYTES (0x8000u - 4u)
#define GENERATION(index) (*(const volatile int32_t *)(SLOT(index) + IMAGE_BYTES))
#define PIXELS 64u

static uint64_t memory[1024];
static const mcucc_module_ram_t ram = {.first = memory, .first_bytes = sizeof memory, .stack_bytes = 3072};
static mcucc_module_t model;

static int spare; /* the slot that is not in use */
static uint32_t written;

static void send_text(const char *text) {
    while (*text) board_send((uint8_t)*text++);
}

static void send_number(uint32_t number) {
    if (number >= 10) send_number(number / 10);
    board_send((uint8_t)('0' + number % 10));
}

/* If the slot is refused, the model that was running goes on. */
static int switch_to(int slot) {
    const int error = mcucc_module_open(&model, (const void *)SLOT(slot), IMAGE_BYTES, &ram);
    if (!error) spare = !slot;
    written = IMAGE_BYTES; /* nothing more is written before the next update begins */
    return error;
}

static void begin_update(void) {
    for (uint32_t page = 0; page < IMAGE_BYTES; page += PAGE_BYTES) board_erase_page(SLOT(spare) + page);
    board_write_word(SLOT(spare) + IMAGE_BYTES, (uint32_t)GENERATION(!spare) + 1u);
    written = 0;
}

/* The block is received whole, since the CPU stops while flash is written. Only the last may end inside a word. */
static void write_block(void) {
    union {
        uint8_t bytes[256];
        uint32_t words[64];
    } block;
    const uint32_t count = board_receive();
    for (uint32_t i = 0; i < sizeof block; i++) block.bytes[i] = i < count ? board_receive() : 0xFF;
    for (uint32_t i = 0; 4 * i < count && written < IMAGE_BYTES; i++, written += 4) {
        board_write_word(SLOT(spare) + written, block.words[i]);
    }
}

/* The next model may differ in type and quantisation, so these come from the module's header. */
static bool suits(const mcucc_module_tensor_t *tensor) {
    return tensor && (tensor->type == MCUCC_TYPE_FLOAT32 || tensor->type == MCUCC_TYPE_INT8);
}

static uint32_t elements(const mcucc_module_tensor_t *tensor) {
    return tensor->type == MCUCC_TYPE_FLOAT32 ? tensor->bytes / 4 : tensor->bytes;
}

static void put(const mcucc_module_tensor_t *input, uint32_t index, float value) {
    void *const data = mcucc_module_data(&model, input);
    if (input->type == MCUCC_TYPE_FLOAT32) {
        ((float *)data)[index] = value;
    } else {
        const int32_t steps = (int32_t)(value / input->scale + 0.5f) + input->zero_point;
        ((int8_t *)data)[index] = (int8_t)(steps > 127 ? 127 : steps);
    }
}

static float score(const mcucc_module_tensor_t *output, uint32_t index) {
    const void *const data = mcucc_module_data(&model, output);
    return output->type == MCUCC_TYPE_FLOAT32 ? ((const float *)data)[index] : (float)((const int8_t *)data)[index];
}

static const char *classify(void) {
    const mcucc_module_tensor_t *const input = mcucc_module_input(&model, 0);
    const mcucc_module_tensor_t *const output = mcucc_module_output(&model, 0);
    const bool can_run = suits(input) && suits(output) && elements(input) == PIXELS && mcucc_module_data(&model, input);
    for (uint32_t i = 0; i < PIXELS; i++) {
        const float pixel = (float)board_receive() / 255.0f;
        if (can_run) put(input, i, pixel);
    }
    if (!can_run || mcucc_module_run(&model) != 0) return "no model";
    uint32_t best = 0;
    for (uint32_t i = 1; i < elements(output); i++) {
        if (score(output, i) > score(output, best)) best = i;
    }
    return mcucc_module_label(&model, (int)best);
}

int main(void) {
    const int newer = GENERATION(1) > GENERATION(0);
    const int error = switch_to(newer);
    if (error) switch_to(!newer);
    send_number((uint32_t)error);
    for (;;) {
        board_send('\n');
        switch (board_receive()) {
        case 'B':
            begin_update();
            send_number(SLOT(spare));
            break;
        case 'W':
            write_block();
            break;
        case 'E':
            send_number((uint32_t)switch_to(spare));
            break;
        case 'C':
            send_text(classify());
            break;
        case 'R':
            board_restart();
            break;
        default:
            send_text("unknown command");
        }
    }
}
