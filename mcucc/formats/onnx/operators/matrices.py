"""Products of matrices."""

from __future__ import annotations

import math
from collections.abc import Sequence

from mcucc.formats.onnx.builder import Builder
from mcucc.formats.onnx.table import reads
from mcucc.ir import ABSENT, DType, Tensor
from mcucc.ir.options import FullyConnectedOptions, MatMulOptions
from mcucc.util.errors import require


def dense(b: Builder, x: Tensor, weights: Tensor, bias: Tensor | None = None) -> Tensor:
    """The weights are [units, depth]."""
    options = FullyConnectedOptions(keeps_dims=x.rank != 2)
    require(x.shape[-1:] == weights.shape[1:], f"{x} cannot be multiplied by weights that take {weights.shape[-1]}")
    return b.op("FULLY_CONNECTED", x, b.compact(weights), bias or ABSENT, options=options)


@reads("MatMul")
def matmul(b: Builder, left: Tensor, right: Tensor) -> Tensor:
    if right.rank == 1:
        product = matmul(b, left, b.reshape(right, (-1, 1)))
        return b.reshape(product, product.shape[:-1])
    if left.rank == 1:
        product = matmul(b, b.reshape(left, (1, -1)), right)
        return b.reshape(product, (*product.shape[:-2], product.shape[-1]))
    if left.dtype is not DType.FLOAT32 or (left.is_constant and right.is_constant):
        # The kernels take no plain integers, and are not run at compile time.
        rows, columns = b.reshape(left, (*left.shape, 1)), b.reshape(right, (*right.shape[:-2], 1, *right.shape[-2:]))
        require(left.shape[-1] == right.shape[-2], f"{left} cannot be multiplied by {right}")
        if left.dtype is not DType.FLOAT32 or left.size * right.shape[-1] <= 1 << 20:
            return b.reduce("SUM", b.mul(rows, columns), [-2], keeps_dims=False)
    if right.is_constant and right.rank == 2:
        return dense(b, left, b.transpose(right, (1, 0)))
    return b.op("BATCH_MATMUL", left, right, options=MatMulOptions())


@reads("Gemm")
def gemm(
    b: Builder,
    left: Tensor,
    right: Tensor,
    bias: Tensor | None = None,
    *,
    alpha: float = 1.0,
    beta: float = 1.0,
    trans_a: int = 0,
    trans_b: int = 0,
) -> Tensor:
    require(left.rank == right.rank == 2, f"{left} and {right} must be matrices")
    left = b.transpose(left, (1, 0)) if trans_a else left
    weights = right if trans_b else b.transpose(right, (1, 0))
    bias = b.mul(bias, beta) if bias and beta != 1 else bias
    if right.is_constant and alpha == 1 and bias and bias.size == weights.shape[0] == (1, *bias.shape)[-1]:
        return dense(b, left, weights, b.reshape(bias, (-1,)))
    product = matmul(b, left, b.transpose(right, (1, 0)) if trans_b else right)
    product = product if alpha == 1 else b.mul(product, alpha)
    return b.add(product, bias) if bias else product


@reads("Einsum", note="No letter may be repeated within an operand")
def einsum(b: Builder, first: Tensor, *others: Tensor, equation: str) -> Tensor:
    """The operands are multiplied from left to right, and a letter is summed over as soon as nothing more needs it."""
    operands = [first, *others]
    left_side, arrow, right_side = equation.replace(" ", "").partition("->")
    terms = [_spelt_out(term, x.rank) for term, x in zip(left_side.split(","), operands, strict=True)]
    require(all(len(set(term)) == len(term) for term in terms), "it takes a diagonal, which is not supported")
    letters = "".join(terms)
    batch = "".join(sorted({letter for letter in letters if letter.isdigit()}, reverse=True))
    single = "".join(sorted(letter for letter in letters if letters.count(letter) == 1 and letter.isalpha()))
    goal = right_side.replace("...", batch) if arrow else batch + single
    x, term = first, terms[0]
    for index, other in enumerate(others, 1):
        x, term = _contracted(b, x, term, other, terms[index], goal + "".join(terms[index + 1 :]))
    x, term = _summed(b, x, term, goal)
    return b.transpose(x, [term.index(letter) for letter in goal])


def _spelt_out(term: str, rank: int) -> str:
    """Digits stand for the axes of an ellipsis, counted from the last."""
    spelt = term.replace("...", "76543210"[8 - rank + len(term) - 3 :])
    require(len(spelt) == rank, f"its equation does not fit an operand of {rank} axes")
    return spelt


def _summed(b: Builder, x: Tensor, term: str, kept: str) -> tuple[Tensor, str]:
    axes = [axis for axis, letter in enumerate(term) if letter not in kept]
    total = b.reduce("SUM", x, axes, keeps_dims=False) if axes else x
    return total, "".join(letter for letter in term if letter in kept)


def _contracted(b: Builder, x: Tensor, x_term: str, y: Tensor, y_term: str, kept: str) -> tuple[Tensor, str]:
    (x, x_term), (y, y_term) = _summed(b, x, x_term, kept + y_term), _summed(b, y, y_term, kept + x_term)
    batch = [letter for letter in x_term if letter in y_term and letter in kept]
    depth = [letter for letter in x_term if letter in y_term and letter not in kept]
    rows, columns = [each for each in x_term if each not in y_term], [each for each in y_term if each not in x_term]

    def sizes(tensor: Tensor, term: str, letters: Sequence[str]) -> list[int]:
        return [tensor.shape[term.index(letter)] for letter in letters]

    def matrices(tensor: Tensor, term: str, down: Sequence[str], across: Sequence[str]) -> Tensor:
        ordered = b.transpose(tensor, [term.index(letter) for letter in (*batch, *down, *across)])
        merged = (math.prod(sizes(tensor, term, letters)) for letters in (down, across))
        return b.reshape(ordered, (*sizes(tensor, term, batch), *merged))

    product = matmul(b, matrices(x, x_term, rows, depth), matrices(y, y_term, depth, columns))
    shape = (*product.shape[:-2], *sizes(x, x_term, rows), *sizes(y, y_term, columns))
    return b.reshape(product, shape), "".join((*batch, *rows, *columns))
