"""Gives a Program its class names, if they suit the model's output."""

from __future__ import annotations

from dataclasses import replace

from mcucc.emit.interface import classifier, ports
from mcucc.formats.data.labels import Labels, is_storable, read_labels
from mcucc.ir.program import Program
from mcucc.util.errors import UsageError


def with_labels(program: Program, given: Labels | None) -> Program:
    """Those that are given must suit the model. Those that came with it are the user's to doubt."""
    names = program.labels if given is None else read_labels(given)
    if not all(map(is_storable, names)):
        return replace(program, labels=(), notes=(*program.notes, "The model's labels are no text, and are left out."))
    scores = program.attachments.detector or (classifier(ports(program)) if len(program.model_outputs) == 1 else None)
    if (head := program.attachments.detector) and head.finds_centres and len(names) == head.classes + 1:
        names = names[1:]  # the background's
    if not names or not scores or scores.classes == len(names):
        return replace(program, labels=names)
    blank = f", {names.count('')} of them blank" * ("" in names)
    mismatch = f"{len(names)} names{blank}, and the model has {scores.classes} classes."
    if given is not None:
        raise UsageError(f"--labels has {mismatch}")
    return replace(program, notes=(*program.notes, f"The attached label file has {mismatch}"))
