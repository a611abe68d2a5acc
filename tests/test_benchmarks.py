"""The meter works, and refuses to report a cost for a wrong result."""

import subprocess
import sys

import numpy as np
import pytest

from benchmarks.measure import check_outputs
from benchmarks.meter import meter
from mcucc.verify.subject import Expected
from support.programs import REPOSITORY

COUNTED_LOOP = """#include "bench.h"
static char byte;
int bench_setup(void) { return 0; }
void *bench_input(int index, size_t *bytes) { return *bytes = 1, index ? 0 : &byte; }
const void *bench_output(int index, size_t *bytes) { return *bytes = 1, index ? 0 : &byte; }
int bench_invoke(void) {
    __asm__ volatile("movw r0, %0\\n1: subs r0, 1\\nbne 1b" : : "i"(TRIPS) : "r0", "cc");
    return 0;
}
"""


def test_a_loop_takes_the_cycles_that_the_cores_manual_gives(tmp_path):
    (tmp_path / "loop.c").write_text(COUNTED_LOOP)
    short, long = (meter.measure("cortex-m4", [tmp_path / "loop.c"], b"x", [f"-DTRIPS={n}"])[0] for n in (10, 1010))
    assert (long.instructions - short.instructions, long.cycles - short.cycles) == (2 * 1000, (1 + 3) * 1000)


def test_one_command_measures_a_model():
    command = [sys.executable, "-m", "benchmarks", "examples/digits/digits.tflite", "--profile"]
    done = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True, check=True)
    assert "\n| digits | cortex-m4 | speed | " in done.stdout and "net_run" in done.stdout


def test_a_wrong_result_has_no_cost():
    expected = Expected([np.int8([[1, 2], [3, 4]])], (0,), "tflm", "TFLM")
    check_outputs(bytes([1, 2, 3, 4]), expected)
    with pytest.raises(meter.MeterError, match=r"differs from TFLM: it has 5 at \[1, 1\]"):
        check_outputs(bytes([1, 2, 3, 5]), expected)
