"""Chooses the frames that `--self-test` builds in, and has a reference give their outputs."""

from __future__ import annotations

import numpy as np

from mcucc.driver.flash_budget import self_test_frames
from mcucc.driver.options import Options
from mcucc.emit.self_test import SelfTest
from mcucc.formats import Source
from mcucc.formats.data.frames import frame_count, generate_inputs
from mcucc.ir import Model
from mcucc.ir.program import Program
from mcucc.verify.reference import expected_of, subject_of

CANDIDATES = 6


def make_self_test(model: Source | Model, program: Program, options: Options) -> SelfTest:
    """A model with state gets a short sequence. Another gets the one frame whose outputs say most."""
    inputs = generate_inputs(program.inputs, self_test_frames(program) if program.state_bytes else CANDIDATES)
    expected = expected_of(subject_of(model, program, options), inputs)
    kept = slice(None)
    if not program.state_bytes:
        # A saturated classifier gives the same few values even with damaged weights.
        variety = [
            sum(len(np.unique(each[frame])) for each in expected.outputs) for frame in range(frame_count(inputs))
        ]
        best = variety.index(max(variety))
        kept = slice(best, best + 1)
    outputs = [
        each[kept].astype(tensor.dtype.numpy) for each, tensor in zip(expected.outputs, program.outputs, strict=True)
    ]
    return SelfTest([each[kept] for each in inputs], outputs, expected.tolerances, expected.title)
