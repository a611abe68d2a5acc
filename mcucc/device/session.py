"""A conversation with the harness, in terms of tensors and layers."""

from __future__ import annotations

import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from mcucc.device.faults import describe_fault, describe_status, is_pending
from mcucc.device.frames import Frame, Reply, Request
from mcucc.device.line import Line
from mcucc.device.link import REFLASH, Link
from mcucc.emit.fingerprint import TAG
from mcucc.ir import Array
from mcucc.ir.repeats import repeats_of
from mcucc.toolchain.harness import ModelCode
from mcucc.util.errors import McuccError, ToolError, VerificationError

TIMED_LAYERS = 32
"""The harness times this many layers in one run."""
LAYER_TIMES, LAYER_OUTPUT = -2, -1
CYCLE_COUNTER = "the cycle counter"
TIMERS = ("SysTick", CYCLE_COUNTER, "a timer peripheral", "no timer", "the firmware's own timer")

GOODBYE_SECONDS = 0.5
ESTIMATE_MARGIN = 30
"""A run may take this many times the compiler's estimate: floats may be soft, and a PLL may not have started."""


class RequestRefused(ToolError):
    pass


class OtherModel(ToolError):
    def __init__(self, link: Link) -> None:
        super().__init__(
            f"The firmware on {link.line.name} holds another model, or this one planned with other options or by "
            f"another version of mcucc. To replace it, {link.cure}."
        )


class Mode(IntEnum):
    PLAIN = 0
    TIME_LAYERS = 1
    PAUSE_AFTER_LAYERS = 2


@dataclass(frozen=True)
class Identity:
    """What the firmware says about itself."""

    fingerprint: bytes
    clock_hz: int
    timer: str
    board: str
    compiler: str
    flags: str


@dataclass(frozen=True)
class Run:
    ticks: int
    stack_bytes: int
    has_outputs: bool = True


@dataclass(frozen=True)
class Pause:
    """A kernel call has ended, and `Session.layer_output` can fetch what it wrote."""

    layer: int
    nbytes: int
    checksum: int


class Session:
    """An open connection to firmware. Each method sends requests and waits for their replies."""

    def __init__(self, link: Link, code: ModelCode, clock_mhz: int, patience: float, may_sleep: bool) -> None:
        self.link = link
        self.program = code.program
        self._patience = patience
        cycles = sum(step.cycles * each.times for step, each in repeats_of(code.program.instructions).items())
        self._run_patience = patience + ESTIMATE_MARGIN * cycles / (clock_mhz * 1e6)
        # The demo may be in the middle of a run.
        self.identity = _identity(self._ask(Request.HELLO, _words(may_sleep), self._run_patience).payload)

    def reset_state(self) -> None:
        self._ask(Request.RESET_STATE)

    def run(self, inputs: Sequence[Array], mode: Mode = Mode.PLAIN, first_timed_layer: int = 0) -> Run:
        self._write_inputs(inputs)
        reply = self._ask(Request.RUN, _words(mode, first_timed_layer), self._run_patience)
        ticks, status, last_layer, stack_bytes = struct.unpack("<QiiI", reply.payload)
        if status and not is_pending(status, self.program):
            raise VerificationError(describe_status(status, last_layer, self.program))
        return Run(ticks, stack_bytes, not status)

    def infer(self, inputs: Sequence[Array]) -> list[Array]:
        """A hop of sound that does not run the model gives an empty list."""
        if not self.run(inputs).has_outputs:
            return []
        return [
            np.frombuffer(self._read(index, tensor.nbytes), tensor.dtype.numpy).reshape(tensor.shape)
            for index, tensor in enumerate(self.program.outputs)
        ]

    def layer_ticks(self) -> list[int]:
        """From the last run's `first_timed_layer` on."""
        return list(struct.unpack(f"<{TIMED_LAYERS}Q", self._read(LAYER_TIMES, 8 * TIMED_LAYERS)))

    @contextmanager
    def stepping(self, inputs: Sequence[Array]) -> Iterator[Iterator[Pause]]:
        """Runs one kernel call at a time. The rest of the run follows when the block ends."""
        is_paused = False

        def pauses() -> Iterator[Pause]:
            nonlocal is_paused
            while is_paused := (reply := proceed(Mode.PAUSE_AFTER_LAYERS)).code == Reply.PAUSED:
                yield Pause(*struct.unpack("<3I", reply.payload))

        def proceed(mode: Mode) -> Frame:
            return self._ask(Request.RUN, _words(mode, 0), self._run_patience)

        self._write_inputs(inputs)
        yield pauses()
        if is_paused:
            proceed(Mode.PLAIN)

    def layer_output(self, pause: Pause) -> bytes:
        return self._read(LAYER_OUTPUT, pause.nbytes)

    def _write_inputs(self, inputs: Sequence[Array]) -> None:
        for index, value in enumerate(inputs):
            self._write(index, value.tobytes())

    def _write(self, index: int, data: bytes) -> None:
        def payload_for(size: int) -> bytes:
            return _words(index, offset) + data[offset : offset + size]

        offset = 0
        while offset < len(data):
            # Of the sizes that were tried, the last is the smallest, so at least that much has arrived.
            reply, size = self.link.transfer(Request.WRITE, payload_for, self._patience)
            self._check(reply)
            offset += size

    def _read(self, buffer: int, nbytes: int) -> bytes:
        def payload_for(size: int) -> bytes:
            return _words(buffer, len(data), min(size, nbytes - len(data)))

        data = bytearray()
        while len(data) < nbytes:
            data += self._check(self.link.transfer(Request.READ, payload_for, self._patience)[0]).payload
        return bytes(data)

    def _ask(self, request: Request, payload: bytes = b"", seconds: float | None = None) -> Frame:
        return self._check(self.link.request(request, payload, seconds or self._patience))

    def _check(self, reply: Frame) -> Frame:
        if reply.code == Reply.FAULT:
            raise VerificationError(describe_fault(reply.payload, self.program))
        if reply.code == Reply.NO_SESSION:
            raise ToolError(
                f"The board on {self.link.line.name} was reset in mid-run. Check its power supply, and that no "
                "debugger or watchdog resets it."
            )
        if reply.code not in (Reply.OK, Reply.PAUSED):
            name, cure = self.link.line.name, self.link.cure
            raise RequestRefused(f"The firmware on {name} refused a request. To replace it, {cure}.")
        return reply


@contextmanager
def open_session(
    line: Line, code: ModelCode, clock_mhz: int, patience: float, *, may_sleep: bool = False, cure: str = REFLASH
) -> Iterator[Session]:
    """`patience` is how many seconds a reply may take, besides the model's run.

    With `may_sleep` the CPU sleeps between requests, which spares an emulator's host but hinders a debug probe.
    Firmware whose fingerprint has no tag is let through, for `driver.on_board` to try out.
    """
    session = Session(Link(line, cure), code, clock_mhz, patience, may_sleep)
    try:
        if session.identity.fingerprint.startswith(TAG) and session.identity.fingerprint != code.fingerprint:
            raise OtherModel(session.link)
        session.reset_state()
        yield session
    finally:
        with suppress(McuccError):
            session.link.request(Request.GOODBYE, b"", GOODBYE_SECONDS)  # brings the demo back


def _words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}i", *values)


def _identity(payload: bytes) -> Identity:
    fixed = struct.Struct("<16sII")
    fingerprint, clock_hz, timer = fixed.unpack_from(payload)
    board, compiler, flags, *_ = [*payload[fixed.size :].decode(errors="replace").split("\n"), "", ""]
    return Identity(fingerprint, clock_hz, TIMERS[timer], board, compiler, flags)
