/* The compiled model, behind names that are the same for every model. */
#ifndef HARNESS_MODEL_H
#define HARNESS_MODEL_H

#include <stddef.h>
#include <stdint.h>

#include "tensor.h"

extern const uint8_t harness_fingerprint[16];

/* An index past the last gives a tensor whose data is null. */
tensor_t harness_input(uint32_t index);
tensor_t harness_output(uint32_t index);

/* The demo's value for an input, to be repeated until the input is full. */
tensor_t harness_sample(uint32_t index);

void harness_reset_model(void);
int harness_run_model(void);

/* The model calls these around every kernel. */
void harness_before_layer(int layer);
void harness_after_layer(int layer, const void *output, size_t bytes);

#endif
