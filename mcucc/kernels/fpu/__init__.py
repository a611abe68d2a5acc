"""Float kernels for a Cortex-M with an FPU. They count a Cortex-M4's cycles, or instructions if they use Helium."""
