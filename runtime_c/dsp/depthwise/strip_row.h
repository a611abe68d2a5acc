/* One output row of a depthwise convolution. */
#include "dsp/depthwise/strips.h"

mcucc_dsp_strip_row $kernel;
