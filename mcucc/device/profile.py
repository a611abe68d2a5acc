"""Times a model on a board or in QEMU, layer by layer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np

from mcucc.device import qemu
from mcucc.device.faults import layer_name
from mcucc.device.session import CYCLE_COUNTER, TIMED_LAYERS, TIMERS, Identity, Mode, Session
from mcucc.emit.harness import USER_TIMER
from mcucc.ir import Array, Origin
from mcucc.ir.repeats import repeats_of
from mcucc.targets.board import Board
from mcucc.util.errors import ToolError
from mcucc.util.progress import OnProgress, unreported


@dataclass(frozen=True)
class LayerTime:
    name: str
    operators: tuple[Origin, ...]
    macs: int
    has_exact_macs: bool
    """False in a branch, or in a loop whose length depends on the data. `macs` is then for one pass."""
    time: int


@dataclass(frozen=True)
class Profile:
    identity: Identity
    unit: str
    """`cycles` in mcucc's firmware, `instructions` in QEMU, and `microseconds` or `ticks` of the user's own timer."""
    total: int
    """Of a run in which the layers are not timed."""
    stack_bytes: int | None
    """Only mcucc's own firmware can measure it."""
    layers: tuple[LayerTime, ...]

    @property
    def macs(self) -> int:
        return sum(layer.macs for layer in self.layers)

    @property
    def clock_hz(self) -> int | None:
        return None if self.unit == "instructions" else self.identity.clock_hz

    def as_json(self) -> dict[str, object]:
        return {
            "board": self.identity.board,
            "unit": self.unit,
            "clock_hz": self.clock_hz,
            "timer": self.identity.timer,
            "compiler": self.identity.compiler,
            "flags": self.identity.flags,
            "total": self.total,
            "macs": self.macs,
            "stack_bytes": self.stack_bytes,
            "layers": list(map(asdict, self.layers)),
        }


def measure(
    session: Session, inputs: Sequence[Array], emulated: Board | None, report: OnProgress = unreported
) -> Profile:
    """`emulated` is the board that QEMU plays, if it does. Every run starts from the reset state.

    With an audio front end, the call that is timed is the first that runs the model.
    """

    def time(ticks: int) -> int:
        return qemu.instructions(emulated, ticks) if emulated else ticks

    def start() -> None:
        session.reset_state()
        for hop in hops[:-1]:
            session.run(hop)

    framing, steps = session.program.attachments.framing, session.program.steps
    hops = [[hop] for hop in np.resize(inputs[0], (framing.first_run_hops, framing.hop))] if framing else [inputs]
    ticks: list[int] = []
    for first in range(0, len(steps), TIMED_LAYERS):
        report(first, len(steps))
        start()
        session.run(hops[-1], Mode.TIME_LAYERS, first)
        ticks += session.layer_ticks()
    start()
    whole = session.run(hops[-1])
    if not whole.ticks and session.identity.timer == CYCLE_COUNTER:
        raise ToolError(
            "The board's cycle counter has stopped, as it does when a debugger disconnects. Press its reset button."
        )
    repeats = repeats_of(session.program.instructions)
    layers = tuple(
        LayerTime(
            name=layer_name(session.program, layer),
            operators=step.origins,
            macs=step.macs * repeats[step].times,
            has_exact_macs=repeats[step].is_exact,
            time=time(ticks[layer]),
        )
        for layer, step in enumerate(steps)
    )
    unit = "instructions" if emulated else _unit(session.identity)
    return Profile(session.identity, unit, time(whole.ticks), whole.stack_bytes or None, layers)


def _unit(identity: Identity) -> str:
    if identity.timer != TIMERS[USER_TIMER]:
        return "cycles"
    return "microseconds" if identity.clock_hz == 1_000_000 else "ticks"
