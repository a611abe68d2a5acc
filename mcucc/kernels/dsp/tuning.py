"""The facts about a chip by which the DSP kernels order their instructions and size their loops."""

from __future__ import annotations

from mcucc.estimate.measured import timing_of
from mcucc.kernels.dsp.packing import MOST_LOOP_BYTES
from mcucc.targets.target import Target


def issues_in_pairs(target: Target) -> bool:
    """A Cortex-M7 can start a load with each SMLAD. An M4 is fastest with its loads next to each other."""
    timing = timing_of(target.cpu)
    return bool(timing and timing.like == "m7")


def has_small_code_cache(target: Target) -> bool:
    return 0 < target.flash.code_cache_bytes <= MOST_LOOP_BYTES
