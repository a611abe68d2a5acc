"""Connects to a board that should hold a build's model, and makes sure that it does."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby

import numpy as np

from mcucc.device.connect import on_host, on_port
from mcucc.device.session import OtherModel, RequestRefused, Session
from mcucc.driver.build import Build
from mcucc.driver.compiler import compile_model
from mcucc.emit import render
from mcucc.emit.fingerprint import TAG
from mcucc.formats.data.frames import each_frame, generate_inputs
from mcucc.ir import Array
from mcucc.ir.program import Program
from mcucc.ir.step import Chain, Step
from mcucc.toolchain.harness import ModelCode
from mcucc.util.errors import VerificationError

TRIAL_FRAMES = 3
FLOAT_TOLERANCE = 1e-3
"""Of an output's largest value. It allows for sums taken in another order."""


@contextmanager
def on_board(build: Build, port: str | None, patience: float | None = None) -> Iterator[Session]:
    """Without `port`, the only USB serial port is taken. `patience` is how many seconds a reply may take."""
    with on_port(build.code, build.options.hardware, port, patience) as session:
        if not session.identity.fingerprint.startswith(TAG):
            _try_out(session, build)
        yield session


def _try_out(session: Session, build: Build) -> None:
    """Firmware of mcucc 0.1.0 has no fingerprint that can be checked, so it is judged by what it does.

    It must run the same layers in the same order as the build, and give the results that the model gives here.
    """
    frames = list(each_frame(generate_inputs(build.program.inputs, TRIAL_FRAMES)))
    options = build.options.for_host()
    program = compile_model(build.model, options)
    with on_host(ModelCode(options.name, program, render(program, options)), options.toolchain) as host:
        expected = _results(host, frames)
    try:
        actual = _results(session, frames)
        is_same = len(actual) == len(expected) and all(map(_agree, actual, expected))
        is_same = is_same and (not actual or _runs_the_same_layers(session, frames[0]))
    except RequestRefused:  # its inputs or outputs are smaller
        is_same = False
    if not is_same:
        raise OtherModel(session.link)
    session.reset_state()


def _results(session: Session, frames: list[list[Array]]) -> list[Array]:
    """Nothing, if the model rejects made-up inputs, as one that takes indices may."""
    try:
        return [output for frame in frames for output in session.infer(frame)]
    except VerificationError:
        return []


def _agree(actual: Array, expected: Array) -> bool:
    if expected.dtype.kind not in "fc":
        return np.array_equal(actual, expected)
    largest = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    return np.allclose(actual, expected, rtol=0, atol=FLOAT_TOLERANCE * largest, equal_nan=True)


def _runs_the_same_layers(session: Session, frame: list[Array]) -> bool:
    planned = _layers_outside_control_flow(session.program)
    nested = set(range(len(session.program.steps))).difference(planned)
    session.reset_state()
    with session.stepping(frame) as pauses:
        seen = [pause.layer for pause in pauses if pause.layer not in nested]
    return [layer for layer, _ in groupby(seen)] == [layer for layer, _ in groupby(planned)]


def _layers_outside_control_flow(program: Program) -> list[int]:
    """In the order of their calls."""
    calls: list[Step] = []
    for instruction in program.instructions:
        if isinstance(instruction, Step):
            calls.append(instruction)
        elif isinstance(instruction, Chain):
            calls += (instruction.steps[index] for index, _, _ in instruction.calls)
    layers = {step: layer for layer, step in enumerate(program.steps)}
    return [layers[step] for step in calls if step in layers]
