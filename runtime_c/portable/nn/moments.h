/* The mean and the inverse standard deviation of some values, by which normalisation layers shift and scale them. */
#include "portable/core/float_math.h"

struct mcucc_moments {
    float mean, inverse_deviation;
};

/* In two passes, since the mean of the squares loses the variance of values that are far from 0. */
static inline struct mcucc_moments mcucc_moments(const mcucc_f32 *values, int32_t count, int32_t step, float epsilon) {
    float mean = 0;
    float squares = 0;
    for (int32_t i = 0; i < count; i++) mean += values[i * step] - values[0];
    mean = mean / (float)count + values[0];
    for (int32_t i = 0; i < count; i++) squares += (values[i * step] - mean) * (values[i * step] - mean);
    return (struct mcucc_moments){mean, 1.0f / mcucc_sqrtf(squares / (float)count + epsilon)};
}
