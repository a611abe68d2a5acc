/* Rounds a float to the nearest of the values that a quantised tensor could hold. */
#include "portable/core/float_math.h"

/* The values go from `low` to `high` in steps of `scale`, and `inverse` is 1 / scale. */
MCUCC_INLINE float mcucc_fake_quantize(float x, float low, float high, float scale, float inverse) {
    const float steps = mcucc_roundf(mcucc_opaque(mcucc_clampf(x, low, high) - low) * inverse);
    return mcucc_opaque(steps * scale) + low;
}
