"""A layer with weights, for kernels that take more than `Convolution` and `Depthwise` describe."""

from __future__ import annotations

from dataclasses import dataclass

from mcucc.ir.step import Window
from mcucc.kernels.common.arithmetic import Arithmetic
from mcucc.kernels.common.layers import Spatial


@dataclass(frozen=True)
class GeneralConvolution:
    """It may be grouped or transposed, and its weights may have any type.

    The weights are [output channels, height, width, depth], or depthwise ones with the output channels last.
    """

    layer: Spatial
    arithmetic: Arithmetic
    window: Window
    """The input rows that a row of the Step reads."""
    band: int = 1
    """The output rows in a row of the Step."""
    is_transposed: bool = False
