"""The Thumb set shares its outer loops, which are in C, with the generic set."""

from __future__ import annotations

from dataclasses import dataclass

from mcucc.ir.step import Kernel


@dataclass(frozen=True)
class SharedKernel(Kernel):
    """A kernel of runtime_c/generic/ that is named after the set whose inner loop it calls."""

    isa: str = "generic"

    @property
    def name(self) -> str:
        return self.isa + super().name.removeprefix("generic")
