"""Sets of tensors that must keep the same channels."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from mcucc.ir import Array, Tensor

# The tuned kernels work on this many channels at a time.
CHANNEL_MULTIPLE = 4


@dataclass(eq=False)
class _Group:
    channels: int
    """The size of the last axis. That of a flattened tensor is a multiple of it."""
    tensors: list[Tensor]
    is_pinned: bool = False
    """No channel may be removed, because a reader or the user relies on their positions."""


class Groups:
    def __init__(self) -> None:
        self._groups: dict[Tensor, _Group] = {}

    def start(self, tensor: Tensor) -> None:
        """Starts a group with the output of a layer that can leave out any of its channels."""
        self._groups[tensor] = _Group(tensor.shape[-1], [tensor])

    def pin(self, tensors: Iterable[Tensor]) -> None:
        for tensor in tensors:
            if tensor in self._groups:
                self._groups[tensor].is_pinned = True

    def tie(self, sources: list[Tensor], output: Tensor) -> None:
        groups = [self._groups[tensor] for tensor in sources if tensor in self._groups]
        if len(groups) < len(sources) or len({group.channels for group in groups}) > 1:
            self.pin(sources)
            return
        largest = max(groups, key=lambda group: len(group.tensors))
        for group in dict.fromkeys(groups):
            if group is not largest:
                largest.is_pinned |= group.is_pinned
                self._join(largest, group.tensors)
        self._join(largest, [output])

    def _join(self, group: _Group, tensors: list[Tensor]) -> None:
        group.tensors += tensors
        self._groups.update(dict.fromkeys(tensors, group))

    def kept_channels(self, live: Mapping[Tensor, Array]) -> dict[Tensor, Array]:
        """Returns a mask of the channels to keep, for each tensor that loses some."""
        masks: dict[Tensor, Array] = {}
        for group in dict.fromkeys(self._groups.values()):
            pixels = np.concatenate([live[tensor] for tensor in group.tensors]).reshape(-1, group.channels)
            kept = np.asarray(pixels.any(axis=0))
            spare = -int(kept.sum()) % CHANNEL_MULTIPLE if kept.any() else CHANNEL_MULTIPLE
            kept[np.flatnonzero(~kept)[:spare]] = True
            if not group.is_pinned and not kept.all():
                masks |= {tensor: np.resize(kept, tensor.shape[-1]) for tensor in group.tensors}
        return masks
