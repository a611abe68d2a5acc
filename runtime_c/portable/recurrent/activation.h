/* The activation of a float recurrent layer. */
#include "portable/core/float_math.h"

static inline float $kernel(float x) { return $expression; }
