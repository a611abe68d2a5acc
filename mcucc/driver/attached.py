"""Runs a front end or a head alone on this computer, for whatever needs the values where it meets the model."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, replace

from mcucc.device.host_process import HostProcess
from mcucc.driver.host import start_on_host
from mcucc.driver.options import Options
from mcucc.driver.place import Engine
from mcucc.formats.data.data import Data
from mcucc.formats.data.feed import Feed
from mcucc.formats.data.scaling import to_real, to_stored
from mcucc.formats.data.values import spooled
from mcucc.ir import Array, Tensor
from mcucc.ir.attachments import Attachment, Attachments, AudioFrontEnd
from mcucc.util.errors import VerificationError
from mcucc.util.progress import progress


def start_alone(attachment: Attachment, options: Options) -> HostProcess:
    process = start_on_host(attachment.graph, Options(toolchain=options.toolchain))
    if isinstance(attachment, AudioFrontEnd):  # so that a hop without a result is no failure
        process.program = replace(process.program, attachments=Attachments(attachment))
    return process


def front_end_results(front_end: Attachment, frames: Iterable[Array], fed: Tensor, options: Options) -> Iterator[Array]:
    """For each of the sensor's frames, the value of `fed`, which is the model's own first input."""
    with start_alone(front_end, options) as process:
        for frame in frames:
            for result in process.infer([frame]):  # Most hops of sound have none.
                yield _converted(result, process.program.outputs[0], fed)


def head_results(
    head: Attachment, frames: Iterable[Sequence[Array]], results: Sequence[Tensor], options: Options
) -> Iterator[list[Array]]:
    """Each frame has the values of `results`, which are the model's own outputs."""
    with start_alone(head, options) as process:
        for frame in frames:
            yield process.infer(list(map(_converted, frame, results, process.program.inputs)))


def through_front_end(data: Data, front_end: Attachment, fed: Tensor, options: Options) -> Data:
    """The same samples, as the model alone takes them."""

    def results() -> Iterator[Array]:
        for done, sample in enumerate(data):
            report(done, len(data))
            if sample.is_first:
                process.reset_state()
            result = infer_sample(process, sample.inputs[:1])[0]
            yield _converted(result, process.program.outputs[0], fed).reshape(1, -1)

    with progress("Preparing") as report, start_alone(front_end, options) as process:
        values = spooled("the front end's results", results())
    same = Data(**{each.name: getattr(data, each.name) for each in fields(Data)})
    return replace(same, inputs=[Feed(values, fed, True), *data.inputs[1:]], notes=(*front_end.notes, *data.notes))


def infer_sample(engine: Engine, inputs: list[Array]) -> list[Array]:
    """Runs one sample. If it is sound, the last of its hops gives the outputs."""
    if not engine.program.attachments.framing:
        return engine.infer(inputs)
    *earlier, outputs = (engine.infer([hop]) for hop in inputs[0])
    if any(earlier) or not outputs:
        raise VerificationError("The model did not run after the hop at which it was due.")
    return outputs


def _converted(values: Array, source: Tensor, target: Tensor) -> Array:
    """The two differ only where the model quantises its input or dequantises its output."""
    same = values if source.dtype is target.dtype else to_stored(to_real(values, source), target)
    return same.astype(target.dtype.numpy).reshape(target.shape)
