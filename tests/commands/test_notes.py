"""A build's notes are its own."""

import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import mcucc
from support import Net


def with_one_note(slots):
    net = Net()
    frame = net.input("int8", (1, 1, 1, 4))
    window = net.tensor("int8", (1, slots, 1, 4), frame.scale, frame.zero_point)
    net.add("CIRCULAR_BUFFER", frame, output=window)
    return net.file()


def test_builds_in_threads_keep_their_own_notes():
    periods = {5: 1, 6: 2}
    files = [with_one_note(slots) for slots in periods] * 20
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with warnings.catch_warnings(action="error"), ThreadPoolExecutor(8) as pool:
            builds = list(pool.map(mcucc.build, files))
    finally:
        sys.setswitchinterval(interval)
    for build, period in zip(builds, [*periods.values()] * 20, strict=True):
        (note,) = build.notes
        assert f"its period is taken as {period}" in note
