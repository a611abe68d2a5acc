import os
import re
import sys

import numpy as np
from sklearn.datasets import load_digits

from support import tflm
from support.programs import DIGITS, EXAMPLE, call


def test_the_demo_names_every_digit(tmp_path):
    lines = call(tmp_path, sys.executable, EXAMPLE / "demo.py").splitlines()
    names = (EXAMPLE / "labels.txt").read_text().split()
    assert [line.split() for line in lines[-2:]] == [["host", *names], ["QEMU", *names]]
    assert float(re.search(r"([\d.]+)% of 360 are right", "\n".join(lines))[1]) >= 98
    assert (tmp_path / "build/firmware/digits.bin").exists()


def test_training_gives_a_model_as_good_as_the_committed_one(tmp_path):
    call(tmp_path, sys.executable, EXAMPLE / "train.py", tmp_path, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"})
    assert (tmp_path / "samples.csv").read_text() == (EXAMPLE / "samples.csv").read_text()
    data = load_digits()
    held_out = np.random.default_rng(0).permutation(len(data.target))[:360]
    for name in ("calibration.npz", "test.npz"):
        assert np.array_equal(np.load(tmp_path / name)["in0"], np.load(EXAMPLE / name)["in0"])
    pixels = np.float32(data.images[held_out] / 16).reshape(-1, 1, 8, 8, 1)
    for model, frames, least in (
        (DIGITS, np.round(pixels * 255 - 128).astype(np.int8), 355),
        (EXAMPLE / "digits_float.tflite", pixels, 355),
        (tmp_path / "digits_float.tflite", pixels, 345),
    ):
        (scores,) = tflm(model.read_bytes(), [frames])
        assert (scores.argmax(-1).ravel() == data.target[held_out]).sum() >= least
