"""--data, as NumPy and spreadsheets save it."""

import numpy as np
import pytest

from mcucc.formats.data.data_file import load_data
from mcucc.util.errors import UsageError
from support import Net

TENSOR = Net().tensor("int8", (1, 2, 2), 0.5, 10)
FRAMES = np.int8([[1, -2, 3, 4], [5, 6, 7, -128]]).reshape(2, 1, 2, 2)
REAL = (FRAMES.astype(float) - 10) * 0.5


@pytest.fixture
def load(tmp_path):
    def read(name, content, inputs=(TENSOR,), outputs=(TENSOR,)):
        path = tmp_path / name
        if isinstance(content, dict):
            np.savez_compressed(path, **content)
        elif isinstance(content, np.ndarray):
            np.save(path, content)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_data([path], inputs, outputs)

    return read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.npz", {"in0": FRAMES}),
        ("a.npy", FRAMES),
        ("a.npy", FRAMES.reshape(2, 4).astype(">i8")),
        ("a.npy", np.asfortranarray(FRAMES)),
        ("a.npy", REAL + 0.2),
        ("a.BIN", FRAMES.tobytes()),
        ("a.csv", "1,-2,3,4\n5,6,7,-128\n"),
        ("a.csv", "1,-2\n3,4\n5,6\n7,-128"),
        ("a.csv", '\ufeffw,x,y,z\r\n"1","-2","3","4"\r\n,,,\r\n5, 6, 7, -128,\r\n'),
        ("a.csv", "-4,5;-6;-3,5;-3\n-2,5;-2;-1,5;-69\n"),
        ("a.txt", "# a b c d\n-4.5e+00 -6.0e+00 -3.5e+00 -3.0e+00\n-2.5e+00 -2.0e+00 -1.5e+00 -6.9e+01\n"),
        ("a.csv", "sep=;\nWalking\n\na;b;c;d\n1;\N{MINUS SIGN}2;3;4\n5;6;7;-128"),
        ("a.txt", "1\t-2\t3\t4\r\n5\t6\t7\t-128\r\n".encode("utf-16")),
        ("a.tsv", "1\t-2\t3\t4\n5\t6\t7\t-128\n"),
    ],
)
def test_the_same_frames(load, name, content):
    (frames,) = load(name, content).inputs
    assert frames.dtype == np.int8
    np.testing.assert_array_equal(frames, FRAMES)


def test_quantising_rounds_away_from_zero_and_clips(load):
    data = load("a.npy", np.float32([0.25, -0.25, 1000, -1e38]))
    assert data.inputs[0].ravel().tolist() == [11, 9, 127, -128] and "2 of them clipped" in data.notes[0]


def test_outputs_and_tolerance(load):
    expected = load("a.npz", {"in0": FRAMES, "out0": -FRAMES, "tolerance": np.array([2]), "reference": "x"})
    assert expected.tolerances == (2,) and (expected.outputs[0] == -FRAMES).all()


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.npy", np.zeros((2, 3), np.int8), r"shape \[2, 3\], and the model needs \[1, 2, 2\]"),
        ("a.npy", np.int32([1, 2, 3, 200]), "from 1 to 200"),
        ("a.npy", np.float32([1, 2, 3, np.nan]), "NaN"),
        ("a.npy", np.array([None] * 4), "damaged, or is not"),
        ("a.npz", b"PK\3\4", "damaged"),
        ("a.npz", {"x": FRAMES}, "holds 'x', and the model needs in0"),
        ("a.npz", {"in0": FRAMES, "out0": FRAMES[:1]}, "same number of frames"),
        ("a.npz", {"in0": FRAMES, "out0": FRAMES, "tolerance": np.array(np.inf)}, "tolerance"),
        ("a.bin", b"12345", "5 bytes"),
        ("a.csv", "1,2,3,4\n\n1,2,x,4\n", "line 3 holds 'x'"),
        ("a.csv", "1,2,3,4\n1,2,3\n", "line 2 has 3 values"),
        ("a.csv", "#N/A,2,3,4\n1,2,3,4\n", "line 1 holds '#N/A'"),
        ("a.csv", "", "no numbers"),
        ("a.png", b"", "takes one .npz"),
    ],
)
def test_refusals(load, name, content, words):
    with pytest.raises(UsageError, match=words):
        load(name, content)
