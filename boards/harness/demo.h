/* What the firmware prints for a serial terminal while mcucc is not talking to it. */
#ifndef HARNESS_DEMO_H
#define HARNESS_DEMO_H

#include "core.h"

void demo_fill_inputs(void);
void demo_print_result(int status, uint64_t ticks, uint32_t clock_hz);
void demo_print_fault(const fault_t *fault, int layer);

#endif
