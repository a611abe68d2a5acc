"""The outer loops of a mixed convolution, which all instruction sets share.

A band is a copy of the input under a run of outputs, column by column. So each window is contiguous, and overlaps the
next. A pointwise layer whose pixels the product can read as they are needs no band.
"""

from __future__ import annotations

from collections.abc import Callable

from mcucc.ir.step import Binding, Kernel, Step, forward_lead
from mcucc.kernels.common.mixed.hybrid import HybridMultiply
from mcucc.kernels.common.mixed.product import Multiply, Product
from mcucc.kernels.common.steps import padding_table, pointwise_step, window_step
from mcucc.targets.target import Goal
from mcucc.util.integers import ceil_div

BAND_BYTES = {Goal.SPEED: 1536, Goal.RAM: 256, Goal.FLASH: 512}
"""The most scratch that is spent on fewer calls, and on copying fewer columns twice."""
SPARE_TIME = 0.02
"""The share of a layer's time that is given up for a smaller band."""


def band_step(product: Product) -> Step:
    return _pointwise(product) if product.layer.is_pointwise else _convolution(product)


def _multiply(product: Product, most: int, *, is_even: bool = False) -> Multiply:
    return (Multiply if product.layer.is_scaled else HybridMultiply)(product, most, is_even)


def _chunk(product: Product, total: int, scratch: Callable[[int], int], cycles: Callable[[int], float]) -> int:
    """How many windows one band holds. It is even, unless it is all of them or 1."""
    if not product.shares_columns:
        return 1
    sizes = sorted({min(size, total) for size in (2, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128, total)})
    costs = {size: cycles(size) for size in sizes if size <= 3 or scratch(size - size % 2) <= BAND_BYTES[product.goal]}
    return next(size for size, cost in costs.items() if cost <= min(costs.values()) * (1 + SPARE_TIME))


def _chunked(total: int, chunk: int) -> list[tuple[int, int]]:
    return [(count, size) for count, size in ((total // chunk, chunk), (1, total % chunk)) if size]


def _pointwise(product: Product) -> Step:
    layer = product.layer
    read, written = (each.nbytes // (layer.batches * layer.pixels) for each in (layer.input, layer.output))
    copies, pairs = product.advance != read or not layer.is_scaled, ceil_div(layer.pixels, 2)
    copying = copies * (6 * product.pace + product.copy_cycles * layer.is_scaled)

    def cycles(pixels: int, multiply: Multiply) -> int:
        chunks = _chunked(pixels, multiply.most)
        multiplying = sum(n * (25 + multiply.cycles(size, size * layer.depth)) for n, size in chunks)
        return round(30 + pixels * copying + multiplying)

    chunk = layer.pixels
    if copies:
        chunk = _chunk(product, chunk, lambda n: n * product.advance, lambda n: cycles(chunk, _multiply(product, n)))
    multiply = _multiply(product, chunk, is_even=layer.columns.output % 2 == 0)
    return pointwise_step(
        layer,
        _pointwise_kernel(product, multiply.kernel) if copies else multiply.kernel,
        {"multiply": multiply.fields(), "chunk": chunk} if copies else multiply.fields(),
        lambda rows: cycles(rows * layer.columns.output, multiply),
        lead=forward_lead(layer.pixels, read, written)
        if copies
        else forward_lead(pairs, 2 * read, 2 * written, reads_first=False),
        scratch=chunk * product.advance * copies,
        passes=pairs,
    )


def _pointwise_kernel(product: Product, multiply: Kernel) -> Kernel:
    copy, is_scaled = product.copy, product.layer.is_scaled
    bindings: dict[str, Binding] = {**copy.bindings, "multiply": multiply, "column": product.column_values}
    name = "mixed_pointwise" if is_scaled else "hybrid_pointwise"
    return product.shared(
        name, f"{copy.variant}_{multiply.variant}", bindings | ({"copy": copy} if is_scaled else {}), 160
    )


def _convolution(product: Product) -> Step:
    layer, along, height = product.layer, product.along, product.height
    advance = along.stride // product.column_step

    def columns(windows: int) -> int:
        return (windows - 1) * advance + along.kernel

    def scratch(windows: int) -> int:
        return columns(windows) * max(product.column_bytes, product.column_values * layer.input.dtype.itemsize)

    def run_cycles(outputs: int, multiply: Multiply) -> float:
        column = product.pace * (16 if product.is_vertical else 10) + product.copy_cycles

        def band(size: int) -> float:
            copying = product.pace * 70 + height * (product.pace * 25 + columns(size) * column)
            return copying + multiply.cycles(size, columns(size) * product.column_values)

        return layer.groups * sum(n * band(size) for n, size in _chunked(outputs, multiply.most))

    def cycles(rows: int) -> int:
        return round(
            40 + (run_cycles(rows, multiply) if product.is_vertical else rows * run_cycles(along.output, multiply))
        )

    chunk = _chunk(product, along.output, scratch, lambda n: run_cycles(along.output, _multiply(product, n)))
    multiply, copy = _multiply(product, chunk, is_even=along.output % 2 == 0 and not product.is_vertical), product.copy
    bindings: dict[str, Binding] = {**copy.bindings, "copy": copy, "multiply": multiply.kernel, "groups": layer.groups}
    bindings |= {"height": height, "column": product.column_values, "vertical": int(product.is_vertical)}
    groups = f"x{layer.groups}" * (layer.groups > 1)
    variant = f"{'v' if product.is_vertical else height}x{copy.variant}{groups}_{multiply.kernel.variant}"
    padding = padding_table(layer.group_inputs * layer.input.dtype.itemsize, layer.input.zero_point)
    return window_step(
        layer,
        product.shared("mixed_conv", variant, bindings, 240),
        {
            "groups": tuple(map(multiply.fields, range(layer.groups))),
            **layer.geometry,
            "chunk": chunk,
            "column_step": product.column_step,
            "column_advance": advance,
            "padding": padding if layer.is_padded else None,
        },
        cycles,
        scratch=scratch(chunk),
        # One group writes a run's outputs before the next has copied its inputs.
        late=(chunk - 1) * layer.output_channels * layer.output.dtype.itemsize * (layer.groups > 1),
        passes=layer.pixels / 2,
    )
