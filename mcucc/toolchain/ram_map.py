"""Which of a board's RAMs holds which part of a model. The state, the stack and the harness are always in the first."""

from __future__ import annotations

from dataclasses import dataclass

from mcucc.ir.program import Program, Region
from mcucc.targets.board import Board


@dataclass(frozen=True)
class RamMap:
    board: Board
    program: Program

    @property
    def in_second(self) -> Region | None:
        """A faster RAM takes the arena if that fits, and a slower one the far block."""
        second, program = self.board.second_ram, self.program
        if second and second.is_faster:
            return Region.ARENA if program.arena_bytes <= second.size else None
        return Region.FAR if second and program.far_bytes else None

    @property
    def second_bytes(self) -> int:
        """What the model keeps outside the first RAM."""
        sizes = {Region.ARENA: self.program.arena_bytes, Region.FAR: self.program.far_bytes}
        return sizes[self.in_second] if self.in_second and self.board.added_ram_bytes else 0

    @property
    def spare(self) -> int:
        """What nothing needs of the first RAM. It is negative if that is too small."""
        return self.board.model_ram_bytes - self.program.ram_bytes - self.program.pushed_bytes + self.second_bytes

    @property
    def fast_room(self) -> int:
        """The largest arena that the faster RAM can take."""
        second, program = self.board.second_ram, self.program
        if second and second.is_faster:
            return second.size
        return self.board.model_ram_bytes - program.state_bytes - program.stack_bytes - program.pushed_bytes

    @property
    def excess(self) -> int:
        """By how much the RAMs are overfilled."""
        return max(-self.spare, 0) + max(self.second_bytes - self.board.added_ram_bytes, 0)
