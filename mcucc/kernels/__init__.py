"""The Python half of the tuned kernels: when each applies, how it packs its weights, and what it costs.

There is a package for each instruction set, and only those of the target are imported.
"""

from __future__ import annotations

import functools
import importlib
import pkgutil
from collections import defaultdict
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

from mcucc.ir.step import Step
from mcucc.targets.target import Goal, Isa, Target

Layer = TypeVar("Layer")
Offer: TypeAlias = Callable[[Layer, Target], Step | None]

_OFFERS: defaultdict[tuple[Isa, type], list[Offer[Any]]] = defaultdict(list)


def offers(isa: Isa, kind: type[Layer]) -> Callable[[Offer[Layer]], Offer[Layer]]:
    """Registers a function that gives a Step for such a layer, or None if its kernel's conditions do not hold."""

    def register(offer: Offer[Layer]) -> Offer[Layer]:
        _OFFERS[isa, kind].append(offer)
        return offer

    return register


def tuned(layer: object, target: Target) -> Step | None:
    """The cheapest offer of the best instruction set that has one. None leaves the layer to the general kernel."""
    if target.goal is Goal.FLASH:
        return None  # One general kernel for all layers is the least code, and it needs no padded weights.
    for isa in target.isas:
        _import_kernels(isa)
        steps = [step for offer in _OFFERS[isa, type(layer)] if (step := offer(layer, target))]
        if steps:
            return min(steps, key=lambda step: step.cycles)
    return None


@functools.cache
def _import_kernels(isa: Isa) -> None:
    package = importlib.import_module(f"{__name__}.{isa}")
    for module in pkgutil.iter_modules(package.__path__):
        importlib.import_module(f"{package.__name__}.{module.name}")
