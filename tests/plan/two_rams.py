"""Runs models with --fast-ram at a half and a quarter of their arena, and compares every bit with the plain build.

Both blocks start full of junk. On the host, each layer also finds poisoned every byte that it has not declared.

    PYTHONPATH=tests python -m plan.two_rams MODEL...
"""

import argparse
import sys
from pathlib import Path

import mcucc
from mcucc.formats.data.frames import generate_inputs
from support.runner import run


def check_halves(model, cpu="host", **options):
    """Returns the programs of the plain build and the two others."""
    frames = generate_inputs(mcucc.build(model, cpu=cpu, **options).program.inputs, 2)
    whole = run(model, frames, cpu=cpu, **options)
    programs = [whole.program]
    for share in (2, 4):
        size = max(whole.program.arena_bytes // share, whole.program.alignment)
        divided = run(model, frames, cpu=cpu, fast_ram=size, **options)
        assert divided.program.arena_bytes <= size, f"the arena is larger than {size}"
        assert divided.status == whole.status == 0, f"a run failed with --fast-ram {size}"
        same = all(one.tobytes() == other.tobytes() for one, other in zip(divided.outputs, whole.outputs, strict=True))
        assert same, f"the outputs differ with --fast-ram {size}"
        programs.append(divided.program)
    return programs


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--cpu", default="host", help="any other runs in QEMU")
    given = parser.parse_args()
    failures = 0
    for model in given.models:
        try:
            whole, *divided = check_halves(model, given.cpu)
            sizes = ", ".join(f"{each.arena_bytes:,} + {each.far_bytes:,}" for each in divided)
            print(f"{model.name}: {whole.arena_bytes:,} as {sizes}", flush=True)
        except (AssertionError, mcucc.McuccError) as failure:
            print(f"FAIL {model.name}: {failure}", flush=True)
            failures += 1
    print(f"{len(given.models) - failures} passed, {failures} failed")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
