"""Values as JSON can hold them."""

from __future__ import annotations

import math
from typing import Any

import numpy as np


def plain_json(value: object) -> Any:
    """Arrays become lists. JSON has no complex numbers, infinity or NaN, so those become text."""
    match value:
        case np.ndarray() | np.generic():
            return plain_json(value.tolist())
        case list() | tuple():
            return list(map(plain_json, value))
        case dict():
            return {key: plain_json(each) for key, each in value.items()}
    return str(value) if isinstance(value, complex) or isinstance(value, float) and not math.isfinite(value) else value
