"""How each toolchain names a core with its floating-point unit."""

from __future__ import annotations

from typing import NamedTuple


class Core(NamedTuple):
    gcc: str
    zig: str
    """With every feature spelt out, or Zig silently uses soft float and no MVE."""


# By CPU, then by FPU, with the default first.
CORES = {
    "cortex-m0": {"none": Core("-mcpu=cortex-m0", "cortex_m0")},
    "cortex-m0plus": {"none": Core("-mcpu=cortex-m0plus", "cortex_m0plus")},
    "cortex-m3": {"none": Core("-mcpu=cortex-m3", "cortex_m3")},
    "cortex-m4": {
        "none": Core("-mcpu=cortex-m4", "cortex_m4"),
        "single": Core("-mcpu=cortex-m4 -mfpu=fpv4-sp-d16", "cortex_m4+vfp4d16sp"),
    },
    "cortex-m7": {
        "none": Core("-mcpu=cortex-m7", "cortex_m7"),
        "single": Core("-mcpu=cortex-m7 -mfpu=fpv5-sp-d16", "cortex_m7+fp_armv8d16sp"),
        "double": Core("-mcpu=cortex-m7 -mfpu=fpv5-d16", "cortex_m7+fp_armv8d16"),
    },
    "cortex-m33": {
        "none": Core("-mcpu=cortex-m33", "cortex_m33+dsp"),
        "single": Core("-mcpu=cortex-m33 -mfpu=fpv5-sp-d16", "cortex_m33+dsp+fp_armv8d16sp"),
    },
    "cortex-m55": {"double": Core("-mcpu=cortex-m55", "cortex_m55+mve_fp+fp_armv8d16")},
    # Written for the M55, whose code the M85 runs: GCC knows the M85 only from version 13.
    "cortex-m85": {"double": Core("-mcpu=cortex-m55", "cortex_m85+mve_fp+fp_armv8d16")},
}
