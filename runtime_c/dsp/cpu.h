/* Refuses CPU flags that the DSP kernels cannot run under. */
#if !defined(__ARM_FEATURE_DSP) || !defined(__thumb2__) || defined(__ARM_BIG_ENDIAN)
#error "This model needs a little-endian Cortex-M with the DSP extension. Pass -mthumb and the -mcpu it was built for."
#endif
