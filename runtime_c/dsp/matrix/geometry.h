/* Where the windows of a convolution lie. */
#include "portable/core/window.h"

struct mcucc_dsp_geometry {
    struct mcucc_axis rows, columns;
    int32_t column_step;   /* between the input columns that are read */
    const int8_t *padding; /* a pixel of zero points */
};
