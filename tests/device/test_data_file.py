"""--data, as NumPy and spreadsheets save it."""

import tracemalloc

import numpy as np
import pytest
import soundfile
from PIL import Image

from mcucc.formats.data.data_file import read_data
from mcucc.formats.data.options import DataOptions
from mcucc.ir import Graph
from mcucc.util.errors import UsageError
from support import Net

TENSOR = Net().tensor("int8", (1, 2, 2), 0.5, 10)
FRAMES = np.int8([[1, -2, 3, 4], [5, 6, 7, -128]]).reshape(2, 1, 2, 2)
REAL = (FRAMES.astype(float) - 10) * 0.5


def read(source, tensor, use="labels", **options):
    return read_data(source, Graph([tensor], [TENSOR], []), DataOptions(**options), use)


def frames_of(data):
    return np.stack([sample.inputs[0] for sample in data])


@pytest.fixture
def load(tmp_path):
    def saved(name, content, use="outputs", **options):
        path = tmp_path / name
        if isinstance(content, dict):
            np.savez_compressed(path, **content)
        elif isinstance(content, np.ndarray):
            np.save(path, content)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read(path, TENSOR, use, **options)

    return saved


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.npz", {"in0": FRAMES}),
        ("a.npz", {"X_test": FRAMES, "X_train": -FRAMES}),
        ("a.npz", {"arr_0": FRAMES}),
        ("a.npz", {TENSOR.name: FRAMES, "names": np.array([None])}),
        ("a.csv", "0,1,2,3\n1,-2,3,4\n5,6,7,-128\n"),
        ("a.csv", ",0,1,2,3\n0,1,-2,3,4\n1,5,6,7,-128\n"),
        ("a.csv", "0,1\n-4.5,-6.0\n-3.5,-3.0\n-2.5,-2.0\n-1.5,-69.0\n"),
        ("a.csv", "timestamp,x,y\n0,1,-2\n10,3,4\n20,5,6\n30,7,-128"),
        ("a.csv", "a \N{DEGREE SIGN}C,b,c,d\n1,-2,3,4\n5,6,7,-128\n".encode("cp1252")),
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
    frames = frames_of(load(name, content))
    assert frames.dtype == np.int8
    np.testing.assert_array_equal(frames, FRAMES)


def test_quantising_rounds_away_from_zero_and_clips(load):
    data = load("a.npy", np.float32([0.25, -0.25, 1000, -1e38]))
    assert frames_of(data).ravel().tolist() == [11, 9, 127, -128] and "2 of them clipped" in data.notes[0]


def test_what_whole_numbers_stand_for(load):
    assert frames_of(load("a.csv", "1,2,3,4", values="real")).ravel().tolist() == [12, 14, 16, 18]
    pixels = read(np.uint8([0, 1, 128, 255]), Net().tensor("int8", (4,), 1.0, -128))
    assert frames_of(pixels).tolist() == [[-128, -127, 0, 127]] and "real values" in pixels.notes[0]


@pytest.mark.parametrize("key", ["out0", "Out0", "output_0", "outputs"])
def test_outputs_and_tolerance(load, key):
    data = load("a.npz", {"in0": FRAMES, key: -FRAMES, "tolerance": np.array([2]), "labels": [1, 2], "ouput": 0})
    assert data.tolerances == (2,) and (data.in_memory(data.outputs)[0] == -FRAMES).all()
    assert data.notes[0].endswith("this is ignored: labels, ouput.")


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.npz", {"in0": FRAMES, "labels": [3, 0]}, {}),
        ("a.npz", {"x_test": FRAMES, "y_train": [1, 1], "y_test": [[3], [0]]}, {}),
        ("a.npz", {"arr_0": FRAMES, "arr_1": [3, 0]}, {}),
        ("a.npy", FRAMES, {"targets": np.array([3, 0])}),
        ("a.csv", "Label,a,b,c,d\n3,1,-2,3,4\n0,5,6,7,-128", {}),
        ("a.csv", ",0,1,2,3,class\n0,1,-2,3,4,3\n1,5,6,7,-128,0", {}),
        ("a.csv", "x;y;label\n1;-2;3\n3;4;3\n5;6;0\n7;-128;0", {}),
        ("a.csv", "a,b,digit,c,d\n1,-2,3,3,4\n5,6,0,7,-128", {"label_column": "Digit"}),
        ("a.csv", "1,-2,3,4,3\n5,6,7,-128,0", {"label_column": "last"}),
    ],
)
def test_the_same_labels(load, name, content, options):
    data = load(name, content, "labels", **options)
    assert (frames_of(data) == FRAMES).all() and data.labels.astype(int).ravel().tolist() == [3, 0]


def test_a_column_of_words_holds_the_labels(load):
    data = load("a.csv", "file,a,b,c,d,gesture\nx.bin,1,-2,3,4,up\ny.bin,5,6,7,-128,left hook", "labels")
    assert data.labels.ravel().tolist() == ["up", "left hook"] and "ignored: column 1 (file)" in data.notes[-2]


def test_a_folder_of_images_for_each_class(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (3, 4, 6, 3), np.uint8)
    for name, image in zip(["cat/a.png", "cat/more/b.BMP", "owl/c.png"], pixels, strict=True):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.fromarray(image).save(tmp_path / name)
    (tmp_path / "dog").mkdir()
    for name in ("README.txt", "cat/.DS_Store", "cat/._a.png", "owl/Thumbs.db"):
        (tmp_path / name).write_text("no image")

    data = read(tmp_path, Net().tensor("int8", (1, 4, 6, 3), 1 / 127.5, -1))
    assert data.classes == ("cat", "dog", "owl") and data.labels.ravel().tolist() == ["cat", "cat", "owl"]
    assert data.notes[0].endswith("ignored: README.txt.") and "--pixels" in data.notes[1]
    np.testing.assert_array_equal(frames_of(data)[:, 0], pixels.astype(int) - 128)

    normalised = (pixels / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    data = read(tmp_path, Net().tensor("float32", (1, 3, 4, 6)), pixels="imagenet")
    np.testing.assert_allclose(frames_of(data)[:, 0], normalised.transpose(0, 3, 1, 2), atol=1e-6)

    square = Net().tensor("float32", (1, 4, 4, 3))
    assert (frames_of(read(tmp_path, square, resize="crop", pixels="0..255"))[:, 0] == pixels[:, :, 1:5]).all()
    (tmp_path / "owl/c.png").write_bytes((tmp_path / "owl/c.png").read_bytes()[:60])
    with pytest.raises(UsageError, match="owl/c.png"):
        read(tmp_path, square)


def test_a_photograph_is_turned_upright_and_16_bits_are_scaled(tmp_path):
    exif = Image.Exif()
    exif[0x112] = 6  # to be turned clockwise
    Image.fromarray(np.uint16([[0, 257, 514], [771, 1028, 65535]])).save(tmp_path / "a.png", exif=exif)
    data = read(tmp_path / "a.png", Net().tensor("float32", (1, 3, 2, 1)), pixels="0..255")
    assert frames_of(data).ravel().tolist() == [3, 0, 4, 1, 255, 2]


def test_a_folder_of_recordings_for_each_class(tmp_path):
    for name, text in {"up/1.csv": "time (ms),x,y\n0,1,2\n8,3,4\n16,5,6", "up/2.csv": "6,5\n4,3\n2,1"}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    for shape, first in {(3, 2): [1, 2, 3, 4, 5, 6], (6,): [1, 2, 3, 4, 5, 6], (2, 3): [1, 3, 5, 2, 4, 6]}.items():
        data = read(tmp_path, Net().tensor("float32", (1, *shape)))
        assert data.files == ["up/1.csv", "up/2.csv"] and frames_of(data)[0].ravel().tolist() == first


def test_recordings_must_agree_on_the_order_of_their_columns(tmp_path):
    (tmp_path / "1.csv").write_text("x,y\n1,2\n3,4")
    (tmp_path / "2.csv").write_text("y,x\n2,1\n4,3")
    with pytest.raises(UsageError, match="2.csv has its columns in another order"):
        read(tmp_path, TENSOR)


def test_sounds(tmp_path):
    pcm = np.int16([0, 1000, -32768, 32767])
    soundfile.write(tmp_path / "a.wav", pcm, 16_000)
    soundfile.write(tmp_path / "b.wav", np.stack([pcm[:3], pcm[:3]], 1), 16_000, "PCM_24")
    data = read(tmp_path, Net().tensor("int16", (1, 4), 0))
    assert frames_of(data)[:, 0].tolist() == [pcm.tolist(), [*pcm[:3], 0]] and "1 file(s) were padded" in data.notes[0]
    assert (frames_of(read(tmp_path, Net().tensor("float32", (4, 1))))[0, :, 0] == pcm / 32768).all()
    with pytest.raises(UsageError, match="no waveform"):
        read(tmp_path, TENSOR)


def test_a_large_set_is_streamed(tmp_path):
    np.savez_compressed(tmp_path / "a.npz", in0=np.ones((1000, 10_000), np.float32))
    tracemalloc.start()
    total = sum(
        int(sample.inputs[0].sum()) for sample in read(tmp_path / "a.npz", Net().tensor("int8", (10_000,), 1, 0))
    )
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert total == 10_000_000 and most < 15 << 20


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.npy", np.zeros((2, 3), np.int8), r"shape \[2, 3\], and the model needs \[1, 2, 2\]"),
        ("a.npy", np.int32([1, 2, 3, 200]), "from 1 to 200"),
        ("a.npy", np.float32([1, 2, 3, np.nan]), "NaN"),
        ("a.npy", np.array([None] * 4), "holds Python objects"),
        ("a.npz", b"PK\3\4", "damaged"),
        ("a.npz", {"a": FRAMES, "b": FRAMES}, "holds 'a', 'b', and the model needs in0"),
        ("a.npz", {"in0": FRAMES, "out0": FRAMES[:1]}, "same number of frames"),
        ("a.npz", {"in0": FRAMES, "out0": FRAMES, "tolerance": np.array(np.inf)}, "tolerance"),
        ("a.bin", b"12345", "5 bytes"),
        ("a.csv", "1,2,3,4\n\n1,2,x,4\n", "line 3 holds 'x'"),
        ("a.csv", "1,2,3,4\n1,2,3\n", "line 2 has 3 values"),
        ("a.csv", "#N/A,2,3,4\n1,2,3,4\n", "line 1 holds '#N/A'"),
        ("a.csv", "1,5;2;3;12.000", "'12.000'.*decimal comma"),
        ("a.csv", "", "no numbers"),
        ("a.csv", "1,2,3,4,1\n0,2,3,4,2", "--label-column"),
        ("a.csv", "x,y,label\n1,2,a\n3,4,b", "same label"),
        ("a.csv", "a,b,c,label\n1,2,3,0", "1 line.s. of 3 numbers"),
        ("a.png", b"", "Cannot read the image"),
        ("a.xlsx", b"", "takes one .npz"),
    ],
)
def test_refusals(load, name, content, words):
    with pytest.raises(UsageError, match=words):
        load(name, content)
