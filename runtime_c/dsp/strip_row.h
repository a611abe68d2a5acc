/* One output row of a depthwise convolution. */
#include "dsp/strips.h"

mcucc_dsp_strip_row $kernel;
