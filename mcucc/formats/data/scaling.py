"""Real values, to and from what a tensor stores."""

from __future__ import annotations

import numpy as np

from mcucc.ir import Array, Tensor


def is_quantised(tensor: Tensor) -> bool:
    return tensor.dtype.numpy.kind in "iu" and 0 < tensor.scale < np.inf


def to_real(stored: Array, tensor: Tensor) -> Array:
    """As float32 if the tensor is quantised, and otherwise as it is."""
    if not is_quantised(tensor):
        return stored
    return np.asarray((stored.astype(np.float64) - tensor.zero_point) * tensor.scale, np.float32)


def to_stored(real: Array, tensor: Tensor) -> Array:
    """Rounds and clips as the generated `NAME_input_0_quantize` does."""
    with np.errstate(over="ignore"):
        stored = np.clip(to_steps(real, tensor), *tensor.dtype.limits) if is_quantised(tensor) else real
        return np.asarray(stored).astype(tensor.dtype.numpy)


def to_steps(real: Array, tensor: Tensor) -> Array:
    """What a quantised tensor would store if its type had no limits."""
    with np.errstate(over="ignore"):
        steps = (real.astype(np.float32) / np.float32(tensor.scale)).astype(np.float64)
    return np.asarray(np.trunc(steps + np.copysign(0.5, steps)) + tensor.zero_point)


def real_range(tensor: Tensor) -> tuple[float, float]:
    """Of a quantised tensor."""
    low, high = tensor.dtype.limits
    return (low - tensor.zero_point) * tensor.scale, (high - tensor.zero_point) * tensor.scale
