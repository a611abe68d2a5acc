/* nRF52. */
#include "nrf.h"

#define FICR_PART REGISTER(0x10000100)
#define FICR_VARIANT REGISTER(0x10000104)
#define UICR_APPROTECT REGISTER(0x10001208)
#define APPROTECT_DISABLE REGISTER(0x40000558)
#define NVMC_READY REGISTER(0x4001E400)
#define NVMC_CONFIG REGISTER(0x4001E504)
#define NVMC_ICACHECNF REGISTER(0x4001E540)

/* Whether this is one of the later revisions, which lock their debug port unless they are told not to. */
static bool locks_by_default(void) {
    uint32_t part = FICR_PART, revision = FICR_VARIANT >> 8 & 0xFF; /* the F of "AAF0" */
    uint32_t first = part == 0x52840 ? 'F' : part == 0x52833 ? 'B' : part == 0x52832 ? 'G' : 0;
    return first && revision >= first && revision <= 'Z';
}

/* Such a chip stays open only if both its UICR and its firmware say so, and an erased UICR says no.
   The value that opens it would lock an earlier revision. */
static void keep_debug_port_open(void) {
    enum { OPEN = 0x5A, READ_ONLY = 0, WRITABLE = 1 };
    if (locks_by_default() && UICR_APPROTECT == ~0u) {
        NVMC_CONFIG = WRITABLE;
        UICR_APPROTECT = OPEN;
        wait_for(&NVMC_READY, 1, 1);
        NVMC_CONFIG = READ_ONLY;
    }
    APPROTECT_DISABLE = UICR_APPROTECT;
}

uint32_t board_start(void) {
    keep_debug_port_open();
    NVMC_ICACHECNF = 1;
    start_crystal_and_uart();
    return BOARD_HZ;
}
