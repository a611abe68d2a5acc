"""Runs a front end or a head alone on this computer, for whatever needs the values where it meets the model."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from mcucc.driver.host import start_on_host
from mcucc.driver.options import Options
from mcucc.formats.data.data import Data
from mcucc.formats.data.feed import Feed
from mcucc.formats.data.scaling import to_real, to_stored
from mcucc.formats.data.values import spooled
from mcucc.ir import Array, Tensor
from mcucc.ir.attachments import Attachment
from mcucc.util.progress import progress


def front_end_results(front_end: Attachment, frames: Iterable[Array], fed: Tensor, options: Options) -> Iterator[Array]:
    """For each of the sensor's frames, the value of `fed`, which is the model's own first input."""
    with start_on_host(front_end.graph, Options(toolchain=options.toolchain)) as process:
        for frame in frames:
            yield _converted(process.infer([frame])[0], process.program.outputs[0], fed)


def head_results(
    head: Attachment, frames: Iterable[Sequence[Array]], results: Sequence[Tensor], options: Options
) -> Iterator[list[Array]]:
    """Each frame has the values of `results`, which are the model's own outputs."""
    with start_on_host(head.graph, Options(toolchain=options.toolchain)) as process:
        for frame in frames:
            yield process.infer(list(map(_converted, frame, results, process.program.inputs)))


def through_front_end(data: Data, front_end: Attachment, fed: Tensor, options: Options) -> Data:
    """The same samples, as the model alone takes them."""

    def frames() -> Iterator[Array]:
        for done, sample in enumerate(data):
            report(done, len(data))
            yield sample.inputs[0]

    with progress("Preparing") as report:
        results = front_end_results(front_end, frames(), fed, options)
        values = spooled("the front end's results", (each.reshape(1, -1) for each in results))
    return replace(data, inputs=[Feed(values, fed, True), *data.inputs[1:]], notes=(*front_end.notes, *data.notes))


def _converted(values: Array, source: Tensor, target: Tensor) -> Array:
    """The two differ only where the model quantises its input or dequantises its output."""
    same = values if source.dtype is target.dtype else to_stored(to_real(values, source), target)
    return same.astype(target.dtype.numpy).reshape(target.shape)
