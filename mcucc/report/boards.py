"""Which of the built-in boards a model fits, as far as that can be told without a C compiler."""

from __future__ import annotations

from dataclasses import replace
from typing import Literal

from mcucc.driver.compiler import compile_model
from mcucc.driver.options import Options
from mcucc.ir import Model
from mcucc.ir.program import Program
from mcucc.report.value import BoardFit
from mcucc.targets import Board, builtin_boards, load_board
from mcucc.targets.cpu import CPUS
from mcucc.targets.target import Goal, Isa

CODE_ALLOWANCE = 32 << 10
"""For the kernels and the harness."""
DOUBT = 2
"""Another CPU's kernels seldom change the RAM or the weights by this factor."""


def board_fits(model: Model, program: Program, options: Options) -> tuple[BoardFit, ...]:
    """Where it is close, the model is compiled for the board's CPU with the least RAM."""
    smallest: dict[tuple[Isa, ...], Program] = {}

    def deciding(board: Board) -> Program:
        if not _lacks(board, program, DOUBT) or _lacks(board, program, 1 / DOUBT) == "flash":
            return program
        if CPUS[board.cpu].kernels not in smallest:
            frugal = replace(options, board=None, tune=None, cpu=board.cpu, optimize=Goal.RAM, max_ram=None)
            smallest[CPUS[board.cpu].kernels] = compile_model(model, frugal)
        return smallest[CPUS[board.cpu].kernels]

    lacking = {board.name: _lacks(board, deciding(board)) for board in map(load_board, builtin_boards())}
    return tuple(BoardFit(name, lacks is None, lacks) for name, lacks in lacking.items())


def _lacks(board: Board, program: Program, factor: float = 1) -> Literal["RAM", "flash"] | None:
    if factor * program.weight_bytes + CODE_ALLOWANCE > board.flash_bytes:
        return "flash"
    return "RAM" if factor * program.ram_bytes > board.model_ram_bytes else None
