"""This package says when each tuned kernel applies, how its weights are packed, and what it costs.

There is a package for each instruction set, and only those of the target are imported.
"""

from __future__ import annotations

import functools
import importlib
import pkgutil
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, TypeVar

from mcucc.estimate.steps import on_target
from mcucc.ir.step import Step
from mcucc.kernels.common.inner_loop import InnerLoop
from mcucc.targets.target import Isa, Target


@dataclass(frozen=True)
class Unmet:
    """An offer's answer for a layer of its own form that fails one of its conditions. Like None, it is false."""

    condition: str
    """A clause for the user, such as "its window has over 256 taps"."""

    def __bool__(self) -> Literal[False]:
        return False


Layer = TypeVar("Layer")
Answer = TypeVar("Answer", bound=Step | InnerLoop | Unmet | None)
Offer: TypeAlias = Callable[[Layer, Target], Answer]

_OFFERS: defaultdict[tuple[Isa, type], list[Offer[Any, Any]]] = defaultdict(list)


def offers(isa: Isa, kind: type[Layer]) -> Callable[[Offer[Layer, Answer]], Offer[Layer, Answer]]:
    """Registers a function that offers a kernel for this kind of layer. It gives None for one of another form."""

    def register(offer: Offer[Layer, Answer]) -> Offer[Layer, Answer]:
        _OFFERS[isa, kind].append(offer)
        return offer

    return register


def tuned(layer: object, target: Target) -> Step | None:
    """Returns the call of a tuned kernel for a whole layer, or None if the layer is left to the portable kernel."""
    step: Step | None = _fastest_offer(layer, target, lambda step: on_target(step, target).cycles)
    return step


def tuned_loop(part: object, target: Target) -> InnerLoop | None:
    """Returns a tuned inner loop for a portable kernel to call. `part` is a `Dot`, a `Product` or `LstmCells`."""
    loop: InnerLoop | None = _fastest_offer(part, target, lambda loop: loop.cycles)
    return loop


def unmet(layer: object, target: Target) -> str:
    """Says why `tuned` has no kernel for this layer, if an offer gave a reason."""
    answers = (offer(layer, target) for isa in target.isas for offer in _OFFERS[isa, type(layer)])
    return next((answer.condition for answer in answers if isinstance(answer, Unmet)), "")


def _fastest_offer(layer: object, target: Target, cycles: Callable[[Any], int]) -> Any:
    """Only the best instruction set that has an offer is asked, since each set counts its costs in its own way."""
    for isa in target.isas:
        _import_kernels(isa)
        if offered := [each for offer in _OFFERS[isa, type(layer)] if (each := offer(layer, target))]:
            return min(offered, key=cycles)
    return None


@functools.cache
def _import_kernels(isa: Isa) -> None:
    package = importlib.import_module(f"{__name__}.{isa}")
    for module in pkgutil.iter_modules(package.__path__):
        importlib.import_module(f"{package.__name__}.{module.name}")
