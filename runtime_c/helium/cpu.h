/* Stops a build whose flags do not give the instructions that these kernels use. */
#if !defined(__ARM_FEATURE_MVE) || defined(__ARM_BIG_ENDIAN)
#error "This model needs Helium: compile with -mcpu=cortex-m55 or cortex-m85, and -mfloat-abi=hard or softfp"
#endif
