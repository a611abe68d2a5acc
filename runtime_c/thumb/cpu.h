/* Stops a build whose flags do not give the instructions that these kernels use. */
#if !defined(__thumb__) || !defined(__ARM_ARCH_PROFILE) || __ARM_ARCH_PROFILE != 'M' || defined(__ARM_BIG_ENDIAN)
#error "This model needs a little-endian Cortex-M: compile with -mthumb and the -mcpu that it was built for"
#endif
