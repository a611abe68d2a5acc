"""The FlexBuffer maps in which most custom operators keep their options."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from flatbuffers import flexbuffers

_MAX_BYTES = 1 << 16
_MAX_VALUES = 1024
_MAX_DEPTH = 4
_COST_OF_VALUE = 4  # The library is slow, so each value counts for several against the limit on a model's values.


def decode_options(data: bytes, spend: Callable[[int], None]) -> dict[str, Any]:
    """Returns no options unless the bytes are a small FlexBuffer map. An operator's author may put anything there."""
    if not 3 <= len(data) <= _MAX_BYTES:
        return {}
    spend(min(len(data), _MAX_VALUES) * _COST_OF_VALUE)
    try:
        root = flexbuffers.GetRoot(data)
        return dict(_value(root, iter(range(min(len(data), _MAX_VALUES))), 0)) if root.IsMap else {}
    except (ArithmeticError, AssertionError, LookupError, TypeError, ValueError, struct.error):
        return {}  # The library checks nothing, so other bytes fail in any of these ways.


def encode_options(options: Mapping[str, Any]) -> bytes:
    return bytes(flexbuffers.Dumps({key: list(v) if isinstance(v, tuple) else v for key, v in options.items()}))


def _value(reference: Any, budget: Iterator[int], depth: int) -> Any:
    """Like `reference.Value`, but bounded, since a FlexBuffer can contain itself."""
    if next(budget, None) is None or depth > _MAX_DEPTH:
        raise ValueError("too large")
    if reference.IsMap:
        keys, values = reference.AsMap.Keys, reference.AsMap.Values
        return {keys[i].AsKey: _value(values[i], budget, depth + 1) for i in range(len(values))}
    if reference.IsVector:
        vector = reference.AsVector
    elif reference.IsTypedVector:
        vector = reference.AsTypedVector
    elif reference.IsFixedTypedVector:
        vector = reference.AsFixedTypedVector
    else:
        return bytes(reference.AsBlob) if reference.IsBlob else reference.Value
    return tuple(_value(vector[i], budget, depth + 1) for i in range(len(vector)))
