"""Kernels in plain C for any 32-bit CPU. Their costs are instructions of RV32IMC, as GCC compiles them at -O2."""
