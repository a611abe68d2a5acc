/* What main.c needs of a board. */
#include <stdint.h>

#define PAGE_BYTES 1024u

uint8_t board_receive(void);
void board_send(uint8_t byte);
void board_erase_page(uint32_t address);
void board_write_word(uint32_t address, uint32_t word);
void board_restart(void);
