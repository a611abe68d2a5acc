"""The order in which the kernels read their weights."""

from __future__ import annotations

import numpy as np

from mcucc.ir import Array
from mcucc.util.integers import ceil_div

RUN_MAGNITUDE = 255
"""If the magnitudes of a run's weights add up to at most this, its sum over int8 values fits 16 bits."""


def in_groups(filters: Array, size: int) -> Array:
    """Returns [group, position, filter]. Groups go from the last filters to the first, where two may overlap."""
    starts = np.maximum(len(filters) - size * np.arange(1, ceil_div(len(filters), size) + 1), 0)
    return filters[starts[:, None] + np.arange(size)].transpose(0, 2, 1)


def in_runs(groups: Array, length: int) -> Array:
    """Cuts each group's weights into runs of `length` positions, and returns a row for each run, group by group.

    A row has the run's weights, by position and filter, and then the number of positions to the next run. Where a
    filter's weights are too large for one run, what is left of them goes into the next, which then starts earlier.
    """
    left, (count, depth, _) = groups.astype(np.int16), groups.shape
    owners, starts = np.arange(count), np.zeros(count, np.int64)
    rows, row_owners = [], []
    while len(owners):
        window = owners[:, None], starts[:, None] + np.arange(length)
        weights = left[window]
        spent = np.minimum(np.abs(weights).cumsum(axis=1), RUN_MAGNITUDE)
        taken = np.sign(weights) * np.diff(spent, axis=1, prepend=0)
        left[window] = rest = weights - taken
        unfinished = rest.any(axis=2)
        reached = starts + np.where(unfinished.any(axis=1), unfinished.argmax(axis=1), length)
        goes_on = reached < depth
        following = np.where(goes_on, np.minimum(reached, depth - length), depth)
        rows.append(np.column_stack([taken.reshape(len(owners), -1), following - starts]))
        row_owners.append(owners)
        owners, starts = owners[goes_on], following[goes_on]
    return np.concatenate(rows)[np.concatenate(row_owners).argsort(kind="stable")]


def unit_of(length: int, most: int) -> int:
    """How far to unroll a loop: the greatest divisor of its length, up to `most`."""
    return max(unit for unit in range(1, most + 1) if length % unit == 0)
