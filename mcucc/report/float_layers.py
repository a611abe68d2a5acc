"""Finds the operators that a quantised model leaves in float, which are slow on a chip without an FPU."""

from __future__ import annotations

from mcucc.ir import DType, Tensor
from mcucc.ir.program import Program
from mcucc.ir.step import Step

MAX_NAMED = 8


def float_operators_note(program: Program, layer_cycles: list[int]) -> str | None:
    """Returns a note that names them and gives their cost, or None if there are none or nothing is quantised."""
    attached = {origin for each in program.attachments.all for node in each.graph.nodes for origin in node.origins}
    working = [step for step in program.steps if not step.is_copy and attached.isdisjoint(step.origins)]
    with_floats = [step for step in working if any(each.dtype is DType.FLOAT32 for each in _tensors(step))]
    in_float = [step for step in with_floats if not _is_quantized(step)]
    if not in_float or not any(map(_is_quantized, working)):
        return None
    # A float input or output must be converted whatever happens, so only the other conversions count.
    interface = {*program.inputs, *program.outputs}
    conversions = [step for step in with_floats if _is_quantized(step) and interface.isdisjoint(_tensors(step))]
    by_step = dict(zip(program.steps, layer_cycles, strict=True))
    cycles = sum(by_step[step] for step in (*in_float, *conversions))
    share = cycles / max(sum(layer_cycles), 1)
    names = list(dict.fromkeys(origin.label for step in in_float for origin in step.origins))
    more = f" and {len(names) - MAX_NAMED} more" if len(names) > MAX_NAMED else ""
    return (
        f"The model is quantised, but leaves these operators in float: {', '.join(names[:MAX_NAMED])}{more}. With the "
        f"conversions around them they take an estimated {cycles:,} cycles, which is {share:.0%} of the model's."
    )


def _tensors(step: Step) -> list[Tensor]:
    return [access.tensor for access in (*step.reads, *step.writes) if not access.tensor.is_constant]


def _is_quantized(step: Step) -> bool:
    return any(tensor.scale and tensor.dtype is not DType.FLOAT32 for tensor in _tensors(step))
