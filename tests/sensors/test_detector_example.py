import re
import sys

import numpy as np

from support.programs import REPOSITORY, call

EXAMPLE = REPOSITORY / "examples/detector"


def test_the_firmware_finds_what_was_drawn(tmp_path):
    measured, printed = call(tmp_path, sys.executable, EXAMPLE / "demo.py").split("In QEMU")
    assert float(re.search(r"F1 score: ([\d.]+)%", measured)[1]) >= 90
    frames, names = printed.split(" found")[1:], (EXAMPLE / "labels.txt").read_text().split()
    for frame, boxes in zip(frames, sorted(tmp_path.glob("build/test/*.txt"))[:3], strict=True):
        found, drawn = re.findall(r"(\w+) at (\d+),(\d+)", frame), np.loadtxt(boxes, ndmin=2)
        assert len(found) == len(drawn)
        for kind, *centre, _, _ in drawn:
            places = np.array([place for name, *place in found if name == names[int(kind)]], int)
            assert np.abs(places - np.multiply(centre, (320, 240))).max(axis=1).min() <= 40  # one cell


def test_the_users_part_is_short():
    assert len((EXAMPLE / "main.c").read_text().splitlines()) < 30
