"""Runs frames through a harness, and judges what comes back."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mcucc.device.session import Identity, Session
from mcucc.driver.attached import infer_sample
from mcucc.driver.build import Build
from mcucc.formats import Source
from mcucc.formats.data.data_file import read_data
from mcucc.formats.data.frames import Frames, default_frame_count, each_frame, frame_count, generate_inputs
from mcucc.formats.data.options import DataOptions
from mcucc.ir import Array
from mcucc.util.errors import McuccError
from mcucc.util.progress import OnProgress, unreported
from mcucc.verify.compare import Mismatch, first_mismatch
from mcucc.verify.first_layer import Trace, trace
from mcucc.verify.reference import expected_of, subject_of
from mcucc.verify.subject import Expected, Subject
from mcucc.verify.tolerance import rounding_tolerance


@dataclass(frozen=True)
class Difference:
    frame: int
    output: int
    mismatch: Mismatch
    trace: Trace | str
    """Or why there is none."""

    def as_json(self) -> dict[str, object]:
        layer = self.trace.as_json() if isinstance(self.trace, Trace) else None
        return {"frame": self.frame, "output": self.output, **self.mismatch.as_json(), "first_layer": layer}


@dataclass(frozen=True)
class Verdict:
    identity: Identity
    expected: Expected
    frames: int
    retries: int
    """How many requests had to be sent again."""
    difference: Difference | None

    def as_json(self) -> dict[str, object]:
        return {
            "passed": not self.difference,
            "reference": self.expected.reference,
            "frames": self.frames,
            "tolerances": self.expected.tolerances,
            "board": self.identity.board,
            "compiler": self.identity.compiler,
            "flags": self.identity.flags,
            "retries": self.retries,
            "difference": self.difference and self.difference.as_json(),
        }

    def __str__(self) -> str:
        reference, tolerance = self.expected.title, max(self.expected.tolerances, default=0)
        if not (found := self.difference):
            how = f"to within {tolerance:.3g}" if tolerance else "bit for bit"
            return f"{self.frames} frame{'s match' if self.frames != 1 else ' matches'} {reference} {how}."
        tolerance = self.expected.tolerances[found.output]
        return "\n".join(
            [
                f"Frame {found.frame} differs from {reference}: output {found.output} has {found.mismatch}.",
                f"Values that differ{f' by more than {tolerance:.3g}' if tolerance else ''}: {found.mismatch.count:,}.",
                str(found.trace),
            ]
        )


@dataclass(frozen=True)
class Trial:
    """Inputs, and the outputs that they should give. It is made first, so that no board waits for a reference."""

    subject: Subject
    inputs: Frames
    expected: Expected
    data_notes: tuple[str, ...] = ()

    @staticmethod
    def of(source: Source, build: Build, paths: Sequence[Path], options: DataOptions) -> Trial:
        """Without `paths`, the inputs are seeded, and `options.frames` is how many to make."""
        program = build.program
        subject = subject_of(source, program, build.options)
        if not paths:
            count = options.frames or default_frame_count(program.inputs, has_state=program.state_bytes > 0)
            framing = program.attachments.framing
            inputs = generate_inputs(program.inputs, framing.hops_until(count - 1) if framing else count)
            return Trial(subject, inputs, expected_of(subject, inputs))
        data = read_data(paths, program, options, "outputs", file_graph=subject.graph)
        inputs, outputs = data.in_memory(data.inputs), data.in_memory(data.outputs)
        if not outputs:
            return Trial(subject, inputs, expected_of(subject, inputs), data.notes)
        tolerances = data.tolerances or tuple(map(rounding_tolerance, outputs))
        return Trial(subject, inputs, Expected(outputs, tolerances, "data", "the outputs in --data"), data.notes)

    def run(self, session: Session, report: OnProgress = unreported) -> Verdict:
        """Stops at the first difference."""
        difference = self._first_difference(session, report)
        return Verdict(
            session.identity,
            self.expected,
            frame_count(self.expected.outputs or self.inputs),
            session.link.retries,
            difference,
        )

    def _first_difference(self, session: Session, report: OnProgress) -> Difference | None:
        for frame, inputs in enumerate(self._samples()):
            report(frame, frame_count(self.expected.outputs))
            for output, actual in enumerate(infer_sample(session, inputs)):
                wanted, tolerance = self.expected.outputs[output][frame, ...], self.expected.tolerances[output]
                if mismatch := first_mismatch(actual, wanted, tolerance):
                    return Difference(frame, output, mismatch, self._trace(session, frame))
        return None

    def _samples(self) -> Iterable[list[Array]]:
        if not (framing := self.subject.program.attachments.framing):
            return each_frame(self.inputs)
        ends = [framing.hops_until(run) for run in range(framing.runs_in(frame_count(self.inputs)))]
        return ([hops] for hops in np.split(self.inputs[0], ends)[:-1])

    def _trace(self, session: Session, frame: int) -> Trace | str:
        if session.program.attachments.framing:
            return "To find the first layer that differs, verify without --audio."
        first = 0 if session.program.state_bytes else frame
        try:
            return trace(session, self.subject, [each[first : frame + 1] for each in self.inputs], first)
        except McuccError as error:  # the difference stands, even if the search for its cause fails
            return f"The first layer that differs is unknown. {error}"
