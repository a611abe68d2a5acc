"""The products of a vector with constant matrices, from which recurrent layers get their gates."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from mcucc import kernels
from mcucc.ir import DType, Quantization, Tensor
from mcucc.ir.step import CALL_CYCLES, Field, Kernel
from mcucc.kernels.common.arithmetic import Arithmetic
from mcucc.kernels.common.inner_loop import InnerLoop, cycles_in
from mcucc.kernels.common.recurrent import Product
from mcucc.kernels.common.weights import as_float
from mcucc.ops.nn.filtering import choose_dot
from mcucc.ops.nn.weight_checks import check_operands
from mcucc.targets.target import Target
from mcucc.util.errors import require

FLOAT_GATE = Tensor("gate", DType.FLOAT32, ())
INTEGER_GATE = Tensor("gate", DType.INT16, (), Quantization.per_tensor(2.0**-12))

STACK = 208
"""Floats without an FPU need the most."""


def gate_of(source: Tensor) -> Tensor:
    return FLOAT_GATE if source.dtype is DType.FLOAT32 else INTEGER_GATE


def check_matrix(source: Tensor, weights: Tensor, bias: Tensor | None, rows: int, depth: int) -> Iterator[str]:
    require(weights.shape == (rows, depth), f"weights {weights} must have the shape [{rows},{depth}]")
    yield from check_operands(source, weights, bias, gate_of(source), 0)


def product_of(source: Tensor, matrices: Sequence[Tensor], biases: Sequence[Tensor | None] = ()) -> Product:
    def gates(weights: Sequence[Tensor]) -> list[Arithmetic]:
        return [
            Arithmetic.between(source, each, bias, gate_of(source), 0, float_product=True).widened()
            for each, bias in zip(weights, biases or [None] * len(weights), strict=True)
        ]

    chosen = gates(matrices)
    if any(gate.sum_type == "int64_t" for gate in chosen):
        chosen = [replace(gate, sum_type="int64_t") for gate in chosen]
    if len({gate.variant for gate in chosen}) > 1:
        require(source.dtype is DType.FLOAT32, "the weights of its gates must have one type, and no zero point")
        chosen = gates([as_float(each) for each in matrices])
    return Product(tuple(chosen))


def product_loop(product: Product, target: Target) -> InnerLoop:
    if loop := kernels.tuned_loop(product, target):
        return loop
    dots = [choose_dot(gate, product.depth, product.rows, target) for gate in product.gates]
    gates = tuple(
        {"weights": _constant(dot.weights), "bias": _constant(gate.bias_operand), "arithmetic": gate.params}
        for gate, dot in zip(product.gates, dots, strict=True)
    )
    dot, first = dots[0].kernel, product.gates[0]
    return InnerLoop(
        Kernel(
            "portable/recurrent/product",
            dot.name.replace("dot_", ""),
            {**dot.bindings, "dot": dot},
            stack=STACK + dot.stack,
        ),
        {"count": len(gates), "rows": product.rows, "depth": product.depth, "gates": gates},
        cycles=CALL_CYCLES + len(gates) * (dots[0].cycles + 35 * product.rows),
        macs=product.macs,
        missed=f"no tuned kernel for this CPU takes gates of {first.source.dtype} by {first.weights.dtype}",
        inner_cycles=cycles_in(*dots, calls=1),
    )


def _constant(argument: object) -> Field:
    assert argument is None or isinstance(argument, np.ndarray)
    return argument
