"""Tells the user whose model is too large which options would help, and what each would save."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from mcucc.driver.compiler import choose_signature, compile_model
from mcucc.driver.options import Options
from mcucc.estimate.code_size import code_bytes
from mcucc.ir import DType, Model
from mcucc.ir.program import Program
from mcucc.ir.step import constants_in
from mcucc.targets.target import Goal
from mcucc.util.errors import McuccError

LEAST_SHARE = 0.02
"""A smaller saving is not worth a line."""


def ram_remedies(model: Model, options: Options) -> str:
    """Savings are from the smallest plan, which a budget falls back on by itself."""
    smallest = _unlimited(model, options, optimize=Goal.RAM)

    def savings() -> Iterator[tuple[int, str]]:
        if not options.input_rows:
            with suppress(McuccError):  # Not every model can take its input by rows.
                by_rows = _unlimited(model, options, optimize=Goal.RAM, input_rows=True)
                where = ", in your own firmware" * bool(options.hardware)
                yield smallest.ram_bytes - by_rows.ram_bytes, f"--input-rows, which takes the input row by row{where}"
        tensors = [access.tensor for step in smallest.steps for access in step.writes]
        if 2 * sum(each.nbytes for each in tensors if each.dtype is DType.FLOAT32) > sum(t.nbytes for t in tensors):
            yield smallest.arena_bytes * 3 // 4, "`mcucc quantize`, which turns floats into bytes"

    return _listed(savings(), smallest.ram_bytes)


def flash_remedies(
    model: Model, program: Program, options: Options, self_test_bytes: int = 0, *, with_code: bool = True
) -> str:
    """`with_code` says whether the limit that was passed counts the code."""

    def total(each: Program) -> int:
        return each.weight_bytes + code_bytes(each, options.target) * with_code

    def savings() -> Iterator[tuple[int, str]]:
        yield self_test_bytes, "leaving out --self-test"
        if options.optimize != Goal.FLASH:
            compact = _unlimited(model, options, optimize=Goal.FLASH)
            yield total(program) - total(compact), "--optimize flash, which can take twice the time"
        stored, count = _weights(model, program, options)
        yield stored - count, "`mcucc quantize`, which gives each weight a byte"
        yield stored - count // 2, "`mcucc quantize --weights int4` on the float model"

    return _listed(savings(), total(program) + self_test_bytes)


def _weights(model: Model, program: Program, options: Options) -> tuple[int, int]:
    """The bytes and the number of the weights that are left in the program, without their biases and scales."""
    nodes = (node for graph in choose_signature(model, options.signature).graph.walk() for node in graph.nodes)
    matrices = {each for node in nodes for each in node.operands if each.is_constant and each.rank > 1}
    in_file = sum(each.size // 2 if each.dtype is DType.INT4 else each.nbytes for each in matrices)
    packed = sum(array.nbytes for step in program.steps if step.macs for array in constants_in(step))
    stored = min(in_file, packed, program.weight_bytes)
    return stored, sum(each.size for each in matrices) * stored // max(in_file, 1)


def _unlimited(model: Model, options: Options, **changes: Any) -> Program:
    tuned = options.tune or options.board
    return compile_model(model, replace(options, board=None, tune=tuned, max_ram=None, max_step=None, **changes))


def _listed(savings: Iterator[tuple[int, str]], needed: int) -> str:
    lines = [f"{saved:12,}  {how}" for saved, how in sorted(savings, reverse=True) if saved > LEAST_SHARE * needed]
    return (
        "\n".join(["What would save about so many bytes:", *lines])
        if lines
        else "No option would make it much smaller."
    )
