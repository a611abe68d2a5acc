"""A compiled model in a process on this computer, which runs frames as fast as a pipe carries them.

The harness can also time layers and pause between them, but its serial protocol is slow for large tensors.
"""

from __future__ import annotations

import struct
import subprocess
import weakref
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

import numpy as np

from mcucc.device.faults import describe_status, is_pending
from mcucc.emit.templates import fill
from mcucc.ir import Array
from mcucc.toolchain.compilers import host_compiler
from mcucc.toolchain.harness import ModelCode
from mcucc.util.errors import ToolError, UsageError, VerificationError
from mcucc.util.temporary import temporary_folder

RUN, RESET = b"r", b"z"
REPLY = struct.Struct("=ii")
"""The run's status and its last layer. The outputs follow."""


class HostProcess:
    """It ends with `close`, with a `with` block, or when nothing refers to it. One thread may use it at a time."""

    def __init__(self, code: ModelCode, toolchain: str | None = None) -> None:
        self.program = code.program
        self._process: subprocess.Popen[bytes] | None = None
        self._running = ExitStack()
        with ExitStack() as cleanup:
            self._path = _build(code, cleanup.enter_context(temporary_folder()), toolchain)
            cleanup.push(self._running)
            self._finalizer = weakref.finalize(self, cleanup.pop_all().close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._finalizer()

    def reset_state(self) -> None:
        self._exchange(RESET, 0)

    def infer(self, inputs: Sequence[Array]) -> list[Array]:
        """One frame, with each array in its input's own type. The state carries over from the frame before.

        A hop of sound that does not run the model gives an empty list.
        """
        assert [(each.dtype, each.size) for each in inputs] == [(t.dtype.numpy, t.size) for t in self.program.inputs]
        outputs = self.program.outputs
        reply = self._exchange(b"".join([RUN, *(each.tobytes() for each in inputs)]), sum(t.nbytes for t in outputs))
        if reply is None:
            return []
        results, offset = [], 0
        for tensor in outputs:
            results.append(np.frombuffer(reply, tensor.dtype.numpy, tensor.size, offset).reshape(tensor.shape).copy())
            offset += tensor.nbytes
        return results

    def _exchange(self, request: bytes, reply_bytes: int) -> bytes | None:
        if not self._finalizer.alive:
            raise UsageError("The model was closed, and cannot run again.")
        process = self._process = self._process or self._start()
        assert process.stdin and process.stdout
        try:
            with suppress(OSError):  # it has crashed, as the short reply will show
                process.stdin.write(request)
                process.stdin.flush()
            reply = process.stdout.read(REPLY.size + reply_bytes)
            if len(reply) < REPLY.size + reply_bytes:
                raise VerificationError(f"The model's program on this computer crashed with status {process.wait()}.")
        except BaseException:  # After Ctrl-C too, the next reply would be out of step. So the next call starts afresh.
            self._process = None
            self._running.close()
            raise
        status, layer = REPLY.unpack_from(reply)
        if is_pending(status, self.program):
            return None
        if status:
            raise VerificationError(describe_status(status, layer, self.program))
        return reply[REPLY.size :]

    def _start(self) -> subprocess.Popen[bytes]:
        try:
            process = subprocess.Popen([self._path], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        except OSError as error:
            cure = "Set TMPDIR to a folder that allows programs."
            raise ToolError(f"Cannot run {self._path}: {error.strerror}. {cure}") from None
        self._running.enter_context(suppress(OSError))  # closing a broken pipe
        self._running.enter_context(process)
        self._running.callback(process.kill)
        return process


def _build(code: ModelCode, folder: Path, toolchain: str | None) -> Path:
    (folder / "src").mkdir()
    main = fill("host_process.c", name=code.name, program=code.program)
    for path, text in {**code.sources, "main.c": main}.items():
        (folder / path).write_text(text, encoding="utf-8")
    sources = [path for path in code.sources if path.endswith(".c")]
    arguments = ["-O3", f"-D{code.name.upper()}_HOOKS", "main.c", *sources, "-o", "model.exe"]
    host_compiler(toolchain).run(arguments, folder)
    return folder / "model.exe"
