"""What a model should give, according to the best reference that can run it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mcucc.driver.attached import front_end_results, head_results
from mcucc.driver.build import loaded
from mcucc.driver.compiler import compile_model
from mcucc.driver.host import start_on_host
from mcucc.driver.options import Options
from mcucc.formats import Source
from mcucc.formats.data.frames import Frames, each_frame, stacked
from mcucc.ir import Model, Tensor
from mcucc.ir.program import Program
from mcucc.sensors.options import NO_SENSORS
from mcucc.util.errors import ToolError
from mcucc.verify.subject import Expected, NoInterpreter, Subject
from mcucc.verify.tflite_subject import TfliteSubject
from mcucc.verify.tolerance import rounding_tolerance, tolerances


def subject_of(source: Source | Model, program: Program, options: Options) -> Subject:
    """`program` is `source` compiled with `options`. Only this function tells the file formats apart."""
    model = loaded(source)
    if not model.graphs[0].translator:
        return TfliteSubject(model, options, program, source)
    from mcucc.verify.onnx_subject import OnnxSubject  # It imports `onnx`, which is an extra.

    return OnnxSubject(model, options, program)


def expected_of(subject: Subject, inputs: Frames, inner: Sequence[Tensor] = ()) -> Expected:
    """As `Subject.interpret`, with the portable C as the last resort. Raises ToolError if that is the build itself."""
    program = subject.program
    if program.attachments.all:
        return _with_attachments(subject, inputs, inner)
    inputs = [tensor.to_file_layout(each) for tensor, each in zip(program.inputs, inputs, strict=True)]
    expected = _in_file_layout(subject, inputs, inner)
    pairs = zip((*program.outputs, *inner), expected.outputs, strict=True)
    return replace(expected, outputs=[tensor.from_file_layout(each) for tensor, each in pairs])


def _with_attachments(subject: Subject, inputs: Frames, inner: Sequence[Tensor]) -> Expected:
    """No interpreter has a front end or a head, so the portable C stands in for those."""
    front_end, head = subject.program.attachments.front_end, subject.program.attachments.head
    options = replace(subject.options, **NO_SENSORS)
    program = compile_model(subject.model, options.for_host())
    if front_end:
        inputs = [np.stack(list(front_end_results(front_end, inputs[0], program.inputs[0], options))), *inputs[1:]]
    expected, count = (
        expected_of(replace(subject, options=options, program=program), inputs, inner),
        len(program.outputs),
    )
    words = subject.program.attachments.words
    parts = " and ".join(
        ["the front end"] * bool(front_end) + ["the head"] * bool(head) + ["the detector"] * bool(words)
    )
    expected = replace(expected, notes=(*expected.notes, f"For {parts}, the reference is mcucc's portable C."))
    if words:
        found = stacked(list(head_results(words, each_frame(expected.outputs[:1]), program.outputs[:1], options)))
        # Scores that may differ a little can move a word to another run.
        slack = words.classes if expected.tolerances[0] else 0
        return replace(expected, outputs=[*expected.outputs, *found], tolerances=(*expected.tolerances, slack))
    if not head:
        return expected
    own, bounds = expected.outputs[:count], expected.tolerances[:count]
    if any(bound > rounding_tolerance(values) for values, bound in zip(own, bounds, strict=True)):
        cause = (
            f"The model's results may be a few steps from those of {expected.title}, which can change the detections."
        )
        raise ToolError(f"{cause} Verify it without --decode.")
    results = stacked(list(head_results(head, each_frame(own), program.outputs, options)))
    bounds = (*map(rounding_tolerance, results), *expected.tolerances[count:])
    return replace(expected, outputs=[*results, *expected.outputs[count:]], tolerances=bounds)


def _in_file_layout(subject: Subject, inputs: Frames, inner: Sequence[Tensor]) -> Expected:
    if subject.options.custom_ops:
        raise ToolError("No interpreter has your custom operators. Give --data with the expected outputs.")
    try:
        return subject.interpret(inputs, inner)
    except NoInterpreter as failure:
        passed_over = failure.args
    if subject.options.cpu == "host":
        cure = "Give --data with the expected outputs. With --board, the portable C can be the reference."
        raise ToolError("\n  ".join(["There is nothing to compare the build with but itself.", *passed_over, cure]))
    limit = "The portable C comes from mcucc too. This checks the board and the tuned kernels, and not the compiler."
    return replace(_portable_results(subject, inputs, inner), notes=(*passed_over, limit))


def _portable_results(subject: Subject, inputs: Frames, inner: Sequence[Tensor]) -> Expected:
    originals = subject.originals(inner)
    with start_on_host(
        subject.model, replace(subject.options, rewrite=False, channels_last=False), originals
    ) as process:
        outputs = stacked([process.infer(frame) for frame in each_frame(inputs)])
    bounds = tolerances(
        replace(subject.graph, outputs=[*subject.graph.outputs, *originals]), outputs, rounds_alike=True
    )
    return Expected(outputs, bounds, "portable-c", "mcucc's portable C on this computer")
