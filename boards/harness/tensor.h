/* An input or output of the model, as the harness sees it. */
#include <stdint.h>

typedef enum { KIND_SIGNED, KIND_UNSIGNED, KIND_FLOAT } element_kind_t;

typedef struct {
    uint8_t *data;
    uint32_t bytes;
    uint8_t element_bytes;
    uint8_t element_kind;
} tensor_t;
