/* Calls a function of yours. The model's header declares it and its types. */
#include "portable/core/common.h"

struct $kernel {
    mcucc_tensor_t tensors[$inputs + $outputs + 1]; /* Both end in a blank, since C has no empty arrays. */
    mcucc_option_t options[$options + 1];
    const uint8_t *raw_options;
    size_t raw_bytes;
};

MCUCC_KERNEL bool $kernel(const struct $kernel *p, $pointers) {
    const void *const inputs[] = {$reads};
    void *const outputs[] = {$writes};
    const mcucc_custom_t layer = {
        .input_count = $inputs,
        .output_count = $outputs,
        .option_count = $options,
        .inputs = p->tensors,
        .outputs = p->tensors + $inputs,
        .options = p->options,
        .raw_options = p->raw_options,
        .raw_bytes = p->raw_bytes,
    };
    return $function(&layer, inputs, outputs) == 0;
}
