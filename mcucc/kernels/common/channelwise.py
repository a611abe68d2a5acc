"""Depthwise convolutions and pools slide a window over each channel alone.

A tap is one position in the window. These kernels reach their input through a table with a pointer for each tap.
"""

from __future__ import annotations

import numpy as np

from mcucc.ir import Array
from mcucc.kernels.common import forms
from mcucc.kernels.common.layers import Depthwise, Spatial
from mcucc.kernels.common.steps import Params, padding_table
from mcucc.util.integers import round_up

MOST_TAPS = 256
PADDING_BYTES = 512
"""Padded taps point to a constant. Its size is a multiple of this, so that layers share it."""


def by_columns(layer: Depthwise) -> Array:
    """Returns a row of weights for each channel, in the order of the table, which goes column by column."""
    return np.transpose(layer.weights[0], (2, 1, 0)).reshape(layer.output_channels, -1)


def padding_bytes(layer: Spatial) -> int:
    return round_up(layer.input_channels, PADDING_BYTES)


def padding(layer: Spatial, value: int) -> Array | None:
    return padding_table(padding_bytes(layer), value) if layer.is_padded else None


def params(layer: Spatial, padding_value: int) -> Params:
    inner = forms.inner_outputs(layer.columns)
    return {
        **layer.geometry,
        "channels": layer.input_channels,
        "inner_first": inner.start,
        "inner_end": inner.stop,
        "padding": padding(layer, padding_value),
    }
