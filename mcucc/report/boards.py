"""Which boards a model fits, and how long it would take on each, as far as that can be told without a C compiler."""

from __future__ import annotations

import functools
from dataclasses import replace
from typing import Literal

from mcucc.driver.compiler import compile_model
from mcucc.driver.flash_budget import estimated_parts
from mcucc.driver.options import Options
from mcucc.estimate.run import milliseconds, run_cycles
from mcucc.ir import Model
from mcucc.ir.program import Program
from mcucc.report.value import BoardFit
from mcucc.targets import Board, builtin_boards, load_board
from mcucc.targets.target import Goal, Target

MOST_LAYERS = 400
"""A larger model would take too long to compile again for each kind of chip."""


def board_fits(model: Model, program: Program, options: Options, self_test_bytes: int) -> tuple[BoardFit, ...]:
    """The user's own board comes first. The model is compiled once for each kind of chip, and timed for each board."""
    own = options.tuned_for
    boards = [each for each in map(load_board, builtin_boards()) if not own or each.name != own.name]
    examples = {_kind(options.target.on(board)): board for board in boards}

    @functools.cache
    def planned(kind: object, goal: Goal) -> Program:
        if (kind, goal) == (_kind(options.target), options.optimize) or len(program.steps) > MOST_LAYERS:
            return program
        example = examples[kind]
        unlimited = replace(options, board=None, max_ram=None, max_step=None, module=None)
        return compile_model(model, replace(unlimited, tune=example.name, cpu=example.cpu, optimize=goal))

    def fit(board: Board) -> BoardFit:
        target = options.target.on(board)
        plan = program if board is own else planned(_kind(target), options.optimize)
        if _ram_bytes(plan) > board.model_ram_bytes and _kind(target) in examples:
            plan = planned(_kind(target), Goal.RAM)
        flash_bytes = plan.weight_bytes + sum(estimated_parts(plan, board, self_test_bytes).values())
        lacks = _lacks(board, _ram_bytes(plan), flash_bytes)
        is_timed = not lacks and (plan is not program or _kind(target) == _kind(options.target) or board is own)
        cycles = run_cycles(plan, target) if is_timed else None
        time = cycles, milliseconds(cycles, target)
        return BoardFit(board.name, not lacks, lacks, board.cpu, board.clock_mhz, board is own, *time)

    return tuple(map(fit, [own, *boards] if own else boards))


def _kind(target: Target) -> object:
    """What a plan mostly depends on: the kernels, and whether layers compete for a cache in front of serial flash."""
    return target.isas, target.has_fpu, bool(target.flash.shared_cache_bytes)


def _ram_bytes(program: Program) -> int:
    return program.ram_bytes + program.pushed_bytes


def _lacks(board: Board, ram_bytes: int, flash_bytes: int) -> Literal["RAM", "flash"] | None:
    if flash_bytes > board.flash_bytes + board.external_flash_bytes:
        return "flash"
    return "RAM" if ram_bytes > board.model_ram_bytes + board.added_ram_bytes else None
