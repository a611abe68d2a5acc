"""Activations that are fused into another operator."""

from __future__ import annotations

from collections.abc import Container, Iterator

from mcucc.ir import Node
from mcucc.ir.fixed_point import ACTIVATION_BOUNDS, activation_range
from mcucc.ir.options import ActivationOptions


def fused_activation(node: Node) -> str:
    return node.options.activation if isinstance(node.options, ActivationOptions) else "NONE"


def check_fused(node: Node, supported: Container[str] = ACTIVATION_BOUNDS) -> Iterator[str]:
    if fused_activation(node) not in supported:
        yield f"the fused activation {fused_activation(node)} is not supported; make it an operator of its own"


def fused_range(node: Node) -> tuple[float, float]:
    """Returns the least and greatest stored value that the node's activation and clamp let through."""
    low, high = activation_range(fused_activation(node), node.output)
    least, greatest = node.options.clamp if isinstance(node.options, ActivationOptions) else (low, high)
    return max(low, least), min(high, greatest)
