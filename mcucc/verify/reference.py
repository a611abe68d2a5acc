"""What a model should give, according to the best reference that can run it."""

from __future__ import annotations

from mcucc.device.connect import on_host
from mcucc.driver.compiler import compile_model
from mcucc.driver.options import Options
from mcucc.emit import render
from mcucc.formats import Source, as_tflite
from mcucc.formats.data.frames import Expected, Frames, each_frame, rounding_tolerance, stacked
from mcucc.ir import Model
from mcucc.ir.program import Program
from mcucc.toolchain.harness import ModelCode
from mcucc.util.errors import ModelError, ToolError
from mcucc.verify.detections import with_unused_results_cleared
from mcucc.verify.interpreters import LITERT, TFLM, CannotRun
from mcucc.verify.known_faults import known_faults
from mcucc.verify.subject import Subject
from mcucc.verify.tolerance import loose_tolerances, quantises_float_results

PORTABLE_C = "portable-c"
TITLES = {
    "data": "the outputs in --data",
    TFLM.key: TFLM.title,
    LITERT.key: f"{LITERT.title}'s reference kernels",
    PORTABLE_C: "mcucc's portable C on this computer",
}


def reference_results(model: Source | Model, program: Program, options: Options, inputs: Frames) -> Expected:
    """`program` is `model` compiled with `options`. The frames run in order, from the reset state.

    Raises ToolError if there is no reference but the build itself.
    """
    return expected_of(Subject.of(model, program, options.signature), options, inputs)


def expected_of(subject: Subject, options: Options, inputs: Frames) -> Expected:
    if options.custom_ops:
        raise ToolError("No interpreter has your custom operators. Give --data with the expected outputs.")
    faults, passed_over = known_faults(subject.graph), []
    for interpreter in (TFLM, LITERT):
        try:
            if interpreter in faults:
                raise CannotRun(faults[interpreter])
            outputs = interpreter.run(_as_tflite(subject), inputs, subject.output_shapes)
        except CannotRun as reason:
            passed_over.append(f"{interpreter.title} {reason}.")
        else:
            outputs = with_unused_results_cleared(subject.graph, outputs)
            tolerances = _tolerances(subject, inputs, outputs, rounds_alike=interpreter is TFLM)
            return Expected(outputs, tolerances, interpreter.key, tuple(passed_over))
    if options.cpu == "host":
        cure = "Give --data with the expected outputs. With --board, the portable C can be the reference."
        raise ToolError("\n  ".join(["There is nothing to compare the build with but itself.", *passed_over, cure]))
    outputs = _portable_results(subject, options, inputs)
    limit = "The portable C comes from mcucc too. This checks the board and the tuned kernels, and not the compiler."
    tolerances = _tolerances(subject, inputs, outputs, rounds_alike=True)
    return Expected(outputs, tolerances, PORTABLE_C, (*passed_over, limit))


def _as_tflite(subject: Subject) -> bytes:
    try:
        return as_tflite(subject.file)
    except ModelError:
        raise CannotRun("cannot run this model (it has no TFLite form)") from None


def _tolerances(subject: Subject, inputs: Frames, outputs: Frames, *, rounds_alike: bool) -> tuple[float, ...]:
    if rounds_alike and not quantises_float_results(subject.graph):
        return tuple(map(rounding_tolerance, outputs))
    return loose_tolerances(subject, inputs, outputs)


def _portable_results(subject: Subject, options: Options, inputs: Frames) -> Frames:
    plain = Options(rewrite=False)
    program = compile_model(subject.model, plain)
    with on_host(ModelCode(plain.name, program, render(program, plain)), options.toolchain) as session:
        return stacked([session.infer(frame) for frame in each_frame(inputs)])
