"""`--max-ram`, and a board's one or two RAMs, which the model shares with the harness."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from mcucc.driver.compiler import compile_model
from mcucc.driver.options import Options
from mcucc.driver.remedies import ram_remedies
from mcucc.ir import Model
from mcucc.ir.program import Program
from mcucc.plan.over_budget import OverBudget
from mcucc.targets import Board
from mcucc.toolchain.ram_map import RamMap
from mcucc.util.errors import BudgetError

ROUNDS = 4
"""How often a plan that overfills one RAM is followed by a smaller one."""


def compile_within_ram(model: Model, options: Options) -> Program:
    """Without `--fast-ram`, the arena is divided only if it fits no other way, since that changes the C API."""
    if not (board := options.hardware):
        return _explained(model, options)
    if options.fast_ram is not None:
        return _fitted(model, options, board)
    assert options.max_ram is not None
    try:
        program = _fitted(model, replace(options, max_ram=min(options.max_ram, board.model_ram_bytes)), board)
    except BudgetError:
        if not board.added_ram_bytes or options.max_ram <= board.model_ram_bytes:
            raise
        program = _fitted(model, replace(options, fast_ram=options.max_ram), board)
        note = (
            f"The model needs both RAMs of {board.name}, so it is built as with --fast-ram, "
            f"and its functions take a {options.name}_far_t."
        )
        return replace(program, notes=(*program.notes, note))
    if (second := board.second_ram) and second.is_faster and program.arena_bytes > second.size:
        note = (
            f"The arena is larger than the faster RAM of {board.name}. "
            f"--fast-ram {second.size} would keep its busiest part there."
        )
        return replace(program, notes=(*program.notes, note))
    return program


def _fitted(model: Model, options: Options, board: Board) -> Program:
    """The room in each RAM depends on the state and the stack, which only a plan can tell."""
    program = _explained(model, options)
    for _ in range(ROUNDS):
        rams = RamMap(board, program)
        if options.fast_ram is not None and program.arena_bytes > rams.fast_room >= program.alignment:
            options = replace(options, fast_ram=rams.fast_room)
        elif rams.excess:
            options = replace(options, max_ram=max(program.ram_bytes - rams.excess, 0))
        else:
            return program
        with suppress(BudgetError):
            program = compile_model(model, options)
            continue
        break
    if excess := RamMap(board, program).excess:
        raise BudgetError(f"The model does not fit {board.name}, by {excess:,} bytes. {_why(program, board)}")
    return program


def _explained(model: Model, options: Options) -> Program:
    try:
        return compile_model(model, options)
    except OverBudget as error:
        lines = [str(error), ram_remedies(model, options)]
        if (board := options.hardware) and options.max_ram is not None:
            added = options.max_ram - board.model_ram_bytes
            if added in (0, board.added_ram_bytes):
                room = f"Of its {board.ram_bytes + added:,} bytes of RAM, the harness leaves {options.max_ram:,}."
                lines.insert(0, f"The model does not fit {board.name}. {room}")
        raise BudgetError("\n".join(lines)) from None


def _why(program: Program, board: Board) -> str:
    needs = f"It needs {program.ram_bytes:,} ({program.ram_parts})"
    if program.pushed_bytes:
        return (
            f"{needs}, and the harness also holds a whole frame of {program.pushed_bytes:,}. "
            f"For your own firmware, give --tune {board.name} in place of --board."
        )
    return f"{needs}, and each of those parts must lie in one RAM. Another --fast-ram may divide it better."
