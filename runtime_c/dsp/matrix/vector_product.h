/* Every filter times one vector, which is int8 or widened. */
#include "dsp/matrix/matrix.h"

void $kernel(const struct mcucc_dsp_matrix *matrix, const void *vector, void *output);
