"""Finds the first layer whose values differ from the reference's, by running the firmware one kernel call at a time."""

from __future__ import annotations

import zlib
from collections import Counter
from dataclasses import asdict, dataclass

import numpy as np

from mcucc.device.faults import layer_name
from mcucc.device.session import Pause, Session
from mcucc.formats.data.frames import Frames, each_frame
from mcucc.ir import Array, Tensor
from mcucc.ir.program import Program
from mcucc.ir.step import Chain, Step, Write, steps_in
from mcucc.verify.compare import Mismatch, first_mismatch
from mcucc.verify.reference import expected_of
from mcucc.verify.subject import Expected, Subject


@dataclass(frozen=True)
class WrongLayer:
    step: Step
    name: str
    frame: int
    mismatch: Mismatch
    uncompared: tuple[str, ...]
    """The layers just before it that are nested or rewritten, so that no reference has their values."""


@dataclass(frozen=True)
class Trace:
    expected: Expected
    wrong: WrongLayer | None

    def as_json(self) -> dict[str, object] | None:
        if not (wrong := self.wrong):
            return None
        layer = {"name": wrong.name, "operators": list(map(asdict, wrong.step.origins))}
        return {**layer, "reference": self.expected.reference, "frame": wrong.frame, **wrong.mismatch.as_json()}

    def __str__(self) -> str:
        if not (wrong := self.wrong):
            return f"No layer differs from {self.expected.title}."
        text = (
            f"The first layer that differs from {self.expected.title} is that of {wrong.name}, in frame {wrong.frame}: "
            f"its {wrong.step.output} has {wrong.mismatch}."
        )
        if wrong.uncompared:
            named, others = ", ".join(wrong.uncompared[:3]), len(wrong.uncompared[3:])
            more = f" or {others} more" if others else ""
            text += f" The cause may also lie in {named}{more}, whose values cannot be compared."
        return text


def trace(session: Session, subject: Subject, inputs: Frames, first_frame: int) -> Trace:
    """`inputs` are the frames from `first_frame` on, and run from the reset state."""
    program = session.program
    comparable = _comparable_layers(program, subject)
    written_tensors = dict.fromkeys(write.tensor for write in comparable.values())
    inner = [tensor for tensor in written_tensors if tensor not in program.outputs]
    expected = expected_of(subject, inputs, inner)
    position = {tensor: at for at, tensor in enumerate([*program.outputs, *inner])}

    session.reset_state()
    for frame, values in enumerate(each_frame(inputs)):
        written: Counter[int] = Counter()  # a streamed layer pauses after each turn
        with session.stepping(values) as pauses:
            for pause in pauses:
                if not (write := comparable.get(pause.layer)):
                    continue
                at = position[write.tensor]
                wanted = expected.outputs[at][frame, ...].reshape(write.tensor.shape)
                start = write.offset + written[pause.layer]
                written[pause.layer] += pause.nbytes
                if mismatch := _compare(session, pause, wanted, start, expected.tolerances[at]):
                    name = layer_name(program, pause.layer)
                    uncompared = _uncompared_before(program, pause.layer, comparable)
                    wrong = WrongLayer(program.steps[pause.layer], name, first_frame + frame, mismatch, uncompared)
                    return Trace(expected, wrong)
    return Trace(expected, None)


def _compare(session: Session, pause: Pause, wanted: Array, start: int, tolerance: float) -> Mismatch | None:
    raw = bytearray(wanted.tobytes())
    if zlib.crc32(raw[start : start + pause.nbytes]) == pause.checksum:
        return None
    raw[start : start + pause.nbytes] = session.layer_output(pause)
    return first_mismatch(np.frombuffer(raw, wanted.dtype).reshape(wanted.shape), wanted, tolerance)


def _comparable_layers(program: Program, subject: Subject) -> dict[int, Write]:
    """The layers, outside loops and branches, that write final values of one of the file's tensors."""
    outermost = set(steps_in(each for each in program.instructions if isinstance(each, Step | Chain)))
    layers = {step: layer for layer, step in enumerate(program.steps)}
    later: dict[Tensor, list[Write]] = {}
    found = {}
    for step in reversed(list(steps_in(program.instructions))):
        if step.writes and step in outermost and step in layers and not step.takes_pushed_rows:
            write, tensor = step.writes[0], step.output
            is_final = not any(_overlap(write, other) for other in later.get(tensor, ()))
            if subject.original(step) and is_final and not tensor.is_variable:
                found[layers[step]] = write
        for write in step.writes:
            later.setdefault(write.tensor, []).append(write)
    return found


def _overlap(one: Write, other: Write) -> bool:
    return one.offset < other.offset + other.nbytes and other.offset < one.offset + one.nbytes


def _uncompared_before(program: Program, layer: int, comparable: dict[int, Write]) -> tuple[str, ...]:
    first = max((each for each in comparable if each < layer), default=-1) + 1
    names = dict.fromkeys(layer_name(program, each) for each in range(first, layer))
    return tuple(name for name in names if name != layer_name(program, layer))
