import os
import sys

import numpy as np
from sklearn.datasets import load_digits

from support import run
from support.programs import DIGITS, EXAMPLE, call


def test_the_demo_names_every_digit(tmp_path):
    lines = call(tmp_path, sys.executable, EXAMPLE / "demo.py").splitlines()
    names = (EXAMPLE / "labels.txt").read_text().split()
    assert [line.split() for line in lines[-2:]] == [["host", *names], ["QEMU", *names]]
    assert (tmp_path / "build/firmware/digits.bin").exists()


def test_training_gives_a_model_as_good_as_the_committed_one(tmp_path):
    call(tmp_path, sys.executable, EXAMPLE / "train.py", tmp_path, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"})
    assert (tmp_path / "samples.csv").read_text() == (EXAMPLE / "samples.csv").read_text()
    data = load_digits()
    held_out = np.random.default_rng(0).permutation(len(data.target))[:360]
    frames = np.round(data.images[held_out] * 255 / 16 - 128).astype(np.int8).reshape(-1, 1, 8, 8, 1)
    for model, least in ((DIGITS, 355), (tmp_path / "digits.tflite", 345)):
        (scores,) = run(model.read_bytes(), [frames]).outputs
        assert (scores.argmax(-1).ravel() == data.target[held_out]).sum() >= least
