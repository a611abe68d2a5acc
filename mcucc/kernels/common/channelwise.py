"""The geometry of kernels that slide a window over each channel alone, through a table with a pointer for each tap."""

from __future__ import annotations

import numpy as np

from mcucc.ir import Array
from mcucc.kernels.common import forms
from mcucc.kernels.common.layers import Depthwise, Spatial
from mcucc.kernels.common.steps import Params

MOST_TAPS = 256
PADDING_BYTES = 512
"""Padded taps point to a constant. Its size is a multiple of this, so that layers share it."""


def by_columns(layer: Depthwise) -> Array:
    """A row of weights for each channel, in the order of the table."""
    return np.transpose(layer.weights[0], (2, 1, 0)).reshape(layer.output_channels, -1)


def padding_bytes(layer: Spatial) -> int:
    return layer.input_channels + -layer.input_channels % PADDING_BYTES


def padding(layer: Spatial, value: int) -> Array | None:
    return np.full(padding_bytes(layer), value, np.int8) if layer.is_padded else None


def params(layer: Spatial, padding_value: int) -> Params:
    inner = forms.inner_outputs(layer.columns)
    return {
        **layer.geometry,
        "channels": layer.input_channels,
        "inner_first": inner.start,
        "inner_end": inner.stop,
        "padding": padding(layer, padding_value),
    }
