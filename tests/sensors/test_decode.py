import json

import numpy as np
import pytest
from PIL import Image

import mcucc
from mcucc.ir import Graph, Model
from mcucc.sensors import attach
from mcucc.sensors.options import SensorOptions
from sensors import decoders
from support import Net, run

SIZE = (96, 64)
ANCHORS = [[10, 14, 23, 27], [37, 30, 41, 60]]


def passing_on(*tensors, channels_first=False):
    """A model whose outputs are its further inputs, so that a test chooses what the head sees."""
    net = Net()
    net.input("float32", (1, 3, 64, 96) if channels_first else (1, 64, 96, 3))
    net.outputs = [net.input(*each) for each in tensors]
    return net.graph()


def stored(real, tensor):
    if not tensor.scale:
        return np.float32(real).reshape(1, *tensor.shape)
    steps = np.clip(np.rint(real / tensor.scale) + tensor.zero_point, *tensor.dtype.limits)
    return steps.astype(tensor.dtype.numpy).reshape(1, *tensor.shape)


def real_of(values, tensor):
    return (values[0, 0].astype(float) - tensor.zero_point) * (tensor.scale or 1)


def cases(rng, folder):
    """Each has a graph, the options, real outputs, and what NumPy makes of those once they are stored."""

    def boxes(count, scores):
        rare = rng.uniform(0, 1, (count, scores)) * (rng.uniform(size=(count, 1)) < 0.15)
        return np.column_stack([rng.uniform(0.2, 0.8, (count, 2)), rng.uniform(0.3, 0.6, (count, 2)), rare])

    def from_list(units, has_objectness, **how):
        return lambda fields: decoders.suppressed(decoders.yolo_list(fields * units, has_objectness), SIZE, **how)

    def from_grids(is_darknet, arrange, **how):
        def decode(*grids):
            pairs = zip(sorted(map(arrange, grids), key=np.size), ANCHORS[::-1], strict=True)
            found = [decoders.yolo_grid(grid, anchors, np.array(SIZE), is_darknet) for grid, anchors in pairs]
            return decoders.suppressed(np.concatenate(found), SIZE, **how)

        return decode

    def described(name, text):
        (folder / name).write_text(text)
        return {"decode": folder / name}

    pixels, fraction = [*SIZE, *SIZE], (1 / 255, -128)
    yield (
        passing_on(("int8", (1, 378, 7), *fraction)),
        {"decode": "yolov5"},
        [boxes(378, 3)],
        from_list([*pixels, 1, 1, 1], True),
    )
    in_percent = boxes(378, 2) * [*pixels, 100, 100]
    yield (
        passing_on(("int8", (1, 378, 6), 0.73, -127)),
        {"decode": "yolov5"},
        [in_percent],
        from_list([1, 1, 1, 1, 0.01, 0.01], True),
    )
    graph = passing_on(("float32", (1, 6, 126)), ("float32", (1, 2, 4, 4)), channels_first=True)
    options = {"decode": "yolov8", "threshold": 0.1, "max_detections": 30}
    yield (
        graph,
        options,
        [(boxes(126, 2) * [*pixels, 1, 1]).T, np.zeros(32)],
        lambda fields, _: from_list(1, False, threshold=0.1, most=30)(fields.T),
    )
    options = described("v8.toml", "kind = 'YOLOv8'\noverlap = 0.7\nboxes = 'fractions'")
    yield (
        passing_on(("uint8", (1, 126, 5), 0.02, 0)),
        options,
        [boxes(126, 1)],
        from_list([*pixels, 1], False, overlap=0.7),
    )

    logits = [rng.normal(-0.5, 1, 14 * cells) for cells in (24, 6)]
    graph = passing_on(("int8", (1, 4, 6, 14), 0.047, 9), ("int16", (1, 2, 3, 14), 0.001, 0))
    yield graph, described("darknet.toml", f"anchors = {ANCHORS}"), logits, from_grids(True, lambda grid: grid)
    graph = passing_on(("float32", (1, 14, 4, 6)), ("float32", (1, 2, 2, 3, 7)), channels_first=True)
    options = described("v5.toml", f"kind = 'yolov5'\nanchors = {np.reshape(ANCHORS, (2, 2, 2)).tolist()}")
    yield graph, options, logits, from_grids(False, lambda grid: np.moveaxis(grid, 0, 2).reshape(*grid.shape[1:3], 14))

    scores = rng.dirichlet([1, 0.4, 0.4], (8, 12))
    yield (
        passing_on(("int8", (1, 8, 12, 3), 1 / 256, -128)),
        {"decode": "fomo"},
        [scores],
        lambda grid: decoders.fomo(grid, SIZE),
    )
    graph, options = passing_on(("float32", (1, 3, 8, 12))), {"decode": "fomo", "threshold": 1e-9}
    yield graph, options, [scores.transpose(2, 0, 1)], lambda grid: decoders.fomo(grid.transpose(1, 2, 0), SIZE, 1e-9)


@pytest.mark.parametrize("cpu", ["host", "cortex-m0", "cortex-m55"])
def test_each_kind_and_layout_equals_numpy(tmp_path, cpu):
    whole, frames, wanted = Graph([], [], []), [], []
    for graph, options, outputs, decode in cases(np.random.default_rng(1), tmp_path):
        given = list(map(stored, outputs, graph.outputs))
        wanted.append(decode(*map(real_of, given, graph.outputs)))
        attach(graph, SensorOptions(**options))
        whole = Graph(whole.inputs + graph.inputs[1:], whole.outputs + graph.outputs, whole.nodes + graph.nodes)
        frames += given
    results = run(Model([whole]), frames, cpu=cpu).outputs
    for at, (boxes, count, expected) in enumerate(zip(results[::2], results[1::2], wanted, strict=True)):
        assert count.item() == len(expected) > 1 and not boxes[0, len(expected) :].any(), at
        np.testing.assert_allclose(boxes[0, : len(expected)], expected, atol=1e-3, err_msg=str(at))


@pytest.fixture
def finder(tmp_path):
    """A FOMO model that finds red and green in cells of 8 pixels, and two photographs with their labels."""
    net = Net()
    means = net.pooled("AVERAGE_POOL_2D", net.input("float32", (1, 32, 32, 3)), (8, 8), 8)
    weights = net.constant(np.float32([[0, 0, 0], [8, 0, 0], [0, 8, 0]]).reshape(3, 1, 1, 3))
    logits = net.add("CONV_2D", means, weights, [4.0, 0.0, 0.0], padding="VALID", stride_h=1, stride_w=1)
    net.add("SOFTMAX", logits, beta=1.0)
    (tmp_path / "model.tflite").write_bytes(net.file())
    (tmp_path / "names.txt").write_text("background\nred\ngreen\n")
    for name, colour, labels in [("a", "red", "0 0.5 0.375 0.2 0.3\r\n1 .1 .1 .1 .1\r\n\r\n"), ("b", "lime", None)]:
        photo = Image.new("RGB", (256, 128))
        photo.paste(colour, (96, 32, 160, 64))
        for folder in ("images", "labels"):
            (tmp_path / "set" / folder).mkdir(exist_ok=True, parents=True)
        photo.save(tmp_path / f"set/images/{name}.png")
        labels and (tmp_path / f"set/labels/{name}.txt").write_text(labels)
    return [tmp_path / "model.tflite", "--decode", "fomo", "--labels", tmp_path / "names.txt"]


@pytest.mark.parametrize(
    ("options", "box"),
    [(["--camera", "rgb565:128x64"], [48, 16, 32, 16]), (["--resize", "crop"], [96, 32, 64, 32])],
    ids=["the camera's pixels", "the photograph's pixels"],
)
def test_run_lists_and_draws_the_boxes(command, finder, tmp_path, options, box):
    written = ["--draw", tmp_path / "boxes.png", "-o", tmp_path / "out.npz"]
    done = command("run", *finder, *options, "--data", tmp_path / "set/images/a.png", "--json", *written)
    (found,) = json.loads(done.out)["frames"][0]["detections"]
    assert [found[key] for key in ("label", "x", "y", "width", "height")] == ["red", *box]
    drawing = Image.open(tmp_path / "boxes.png")
    assert drawing.size == (256, 128) and drawing.getpixel((160, 50)) != (0, 0, 0) == drawing.getpixel((162, 50))
    with np.load(tmp_path / "out.npz") as arrays:
        assert arrays["out0"].shape == (1, 1, 4, 4, 3) and arrays["detection_count"].tolist() == [[1]]


def test_evaluate_counts_misses_and_false_alarms(command, finder, tmp_path):
    options = ["--data", tmp_path / "set", "--camera", "rgb888:128x64", "--against", finder[0], "--min-accuracy", "51"]
    done = command("evaluate", *finder, *options, "--json", "--html", tmp_path / "page.html")
    found = json.loads(done.out)
    assert done.status == 1 and "F1 score is 50%" in done.err and "ignored" not in done.err
    assert [found[key] for key in ("precision", "recall", "against_f1", "agreement")] == [50, 50, 50, 100]
    assert [(each["expected"], each["predicted"]) for each in found["mistakes"]] == [
        ("green", "(nothing)"),
        ("(nothing)", "green"),
    ]
    (tmp_path / "set/labels/b.txt").write_text("\n0 96 32 64 32")
    with pytest.raises(mcucc.UsageError, match=r"b\.txt: line 2 must hold"):
        mcucc.evaluate(finder[0], tmp_path / "set", decode="fomo")


def test_verify_and_the_self_test_include_the_head(command, finder):
    done = command("verify", *finder, "--camera", "yuv422:48x40", "--cpu", "host", "--self-test", "--threshold", "0.3")
    assert done.status == 0 and "the front end and the head" in done.err


@pytest.mark.parametrize(
    ("decode", "words"),
    [
        ("yolo", "Did you mean yolov"),
        ("yolov5", r"needs an output like \[1,BOXES,5\+CLASSES\].*float32\[1,4,4,3\]"),
        ("missing.toml", "cannot read"),
        ("anchors = [[1, 2]]", r"needs 1 grid\(s\)"),
        ("anchors = [1, 2]", "a list of widths and heights for each grid"),
        ("ancors = [[1, 2]]", "Did you mean anchors"),
        ("kind = 'darknet'", "needs anchors"),
        ("kind = 'yolov8'\noverlap = 45", "from 0 to 1"),
    ],
)
def test_wrong_usage(finder, tmp_path, decode, words):
    if "=" in decode:
        (tmp_path / "head.toml").write_text(decode)
    with pytest.raises(mcucc.UsageError, match=words):
        mcucc.inspect(finder[0], decode=tmp_path / "head.toml" if "=" in decode else decode)
