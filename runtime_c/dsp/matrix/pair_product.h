/* Every filter times each pair of windows, whose widened values alternate word by word. */
#include "dsp/matrix/matrix.h"

void $kernel(const struct mcucc_dsp_matrix *matrix, const void *windows, int8_t *left, int8_t *right, int32_t pairs);
