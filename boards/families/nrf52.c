/* nRF52. */
#include "nrf.h"

#define NVMC_ICACHECNF REGISTER(0x4001E540)
#define UICR_APPROTECT REGISTER(0x10001208)
#define APPROTECT_DISABLE REGISTER(0x40000558)

uint32_t board_start(void) {
    APPROTECT_DISABLE = UICR_APPROTECT; /* newer chips lock the debugger out unless the firmware agrees */
    NVMC_ICACHECNF = 1;
    start_crystal_and_uart();
    return BOARD_HZ;
}
