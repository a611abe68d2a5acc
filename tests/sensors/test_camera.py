import itertools

import numpy as np
import pytest
from PIL import Image, ImageOps

import mcucc
from mcucc.formats.data.images import read_as_camera
from mcucc.ir import Graph, Model
from mcucc.sensors.camera import camera_front_end
from mcucc.sensors.options import SensorOptions
from support import Net, run, tflm
from support.programs import DIGITS

BYTES = {"rgb565": 2, "rgb565be": 2, "rgb888": 3, "yuv422": 2, "uyvy": 2, "gray": 1}


def by_pillow(frame, pixel_format, size, channels, resize="crop", scaling="area"):
    """The levels from 0 to 255, as height x width x channels."""
    height, width, _ = frame.shape
    if pixel_format in ("rgb565be", "uyvy"):
        frame = frame[..., ::-1]
    if pixel_format in ("yuv422", "uyvy"):
        colours = np.repeat(frame[..., 1].reshape(height, -1, 2), 2, axis=1)
        image = Image.frombytes("YCbCr", (width, height), np.dstack([frame[..., 0], colours]).tobytes())
    else:
        mode, stored = {"gray": ("L", "L"), "rgb888": ("RGB", "RGB")}.get(pixel_format, ("RGB", "BGR;16"))
        image = Image.frombytes(mode, (width, height), frame.tobytes(), "raw", stored)
    image = image.convert("RGB" if channels == 3 else "L")
    method = Image.Resampling.BOX if scaling == "area" else Image.Resampling.BILINEAR
    resized = {"crop": ImageOps.fit, "pad": ImageOps.pad, "stretch": Image.Image.resize}[resize](image, size, method)
    return np.atleast_3d(resized).astype(int)


def noise(rng, pixel_format, width, height):
    """One frame of noise, and a white one, whose sums are the greatest."""
    shape = (1, height, width, BYTES[pixel_format])
    return np.stack([rng.integers(0, 256, shape, np.uint8), np.full(shape, 255, np.uint8)])


@pytest.mark.parametrize("cpu", ["host", "cortex-m0"])
def test_every_format_and_way_of_scaling_is_within_a_level_of_pillow(cpu):
    rng = np.random.default_rng(0)
    ways = itertools.cycle(itertools.product(("crop", "pad", "stretch"), ("bilinear", "area")))
    cases = [
        (pixel_format, (2 * rng.integers(3, 30), rng.integers(5, 60)), rng.integers(5, 20, 2).tolist(), n, *next(ways))
        for pixel_format, n, _ in itertools.product(BYTES, (1, 3), range(2))
    ]
    cases += [
        (pixel_format, frame, (12, 10), 3, resize, "area")
        for pixel_format, frame, resize in [
            ("rgb565", (41, 25), "crop"),
            ("rgb565", (41, 27), "crop"),
            ("rgb565be", (31, 40), "pad"),
            ("rgb565be", (96, 40), "stretch"),
            ("rgb565", (96, 40), "stretch"),
            ("rgb565", (30, 13), "pad"),
        ]
    ]
    graph = Graph([], [], [])
    for pixel_format, (width, height), size, channels, resize, scaling in cases:
        options = SensorOptions(camera=f"{pixel_format}:{width}x{height}", resize=resize, scaling=scaling)
        part = camera_front_end(Net().tensor("int8", (1, *size[::-1], channels), 1 / 255, -128), options).graph
        graph = Graph(graph.inputs + part.inputs, graph.outputs + part.outputs, graph.nodes + part.nodes)
    frames = [noise(rng, pixel_format, *frame) for pixel_format, frame, *_ in cases]
    result = run(Model([graph]), frames, cpu=cpu)
    assert sum("camera_mean" in kernel for kernel in result.kernels) >= 4
    for (pixel_format, _, size, *how), given, got in zip(cases, frames, result.outputs, strict=True):
        wanted = [by_pillow(frame[0], pixel_format, tuple(size), *how) for frame in given]
        assert np.abs(got[:, 0] - (np.array(wanted) - 128)).max() <= 1, (pixel_format, size, how)


@pytest.mark.parametrize(
    ("camera", "how"),
    [
        ("rgb565:100x60", {}),
        ("rgb565be:30x300", {"resize": "pad"}),
        ("uyvy:50x37", {"scaling": "bilinear", "resize": "pad"}),
    ],
)
def test_rows_stream_into_the_model(camera, how):
    net = Net()
    image = net.input("int8", (1, 24, 24, 3), 1 / 255, -128)
    net.filtered("CONV_2D", image, (2, 3, 3, 3), stride_h=2, stride_w=2)
    frames = noise(net.rng, *(int(each) if each.isdigit() else each for each in camera.replace("x", ":").split(":")))
    result = run(net, [frames], camera=camera, input_rows=True, optimize="ram", **how)
    assert result.status == 0 and result.program.arena_bytes < frames[0].size / 2
    levels = mcucc.camera_features(camera, frames, (1, 24, 24, 3), pixels="0..255", **how)
    wanted = [by_pillow(frame[0], camera.split(":")[0], (24, 24), 3, **how) for frame in frames]
    assert np.abs(levels[:, 0] - wanted).max() <= 1
    np.testing.assert_array_equal(result.outputs, tflm(net.file(), [np.int8(levels - 128)]))


@pytest.mark.parametrize("is_quantised_at_once", [False, True])
def test_a_float_input_with_its_channels_first(is_quantised_at_once):
    net = Net()
    image = net.input("float32", (1, 3, 8, 6))
    net.add("QUANTIZE", image, like=net.tensor("int8", (), 0.0187, -14)) if is_quantised_at_once else net.add(
        "NEG", image
    )
    frames = noise(net.rng, "rgb888", 20, 20)
    pixels = {} if is_quantised_at_once else {"pixels": "imagenet"}
    levels = np.array([by_pillow(frame[0], "rgb888", (6, 8), 3) for frame in frames])
    wanted = ((levels / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]).transpose(0, 3, 1, 2)
    got = mcucc.run(net.file(), frames, camera="RGB888:20x20", **pixels).outputs[0][:, 0]
    np.testing.assert_allclose(
        got, wanted if is_quantised_at_once else -wanted, atol=0.01 if is_quantised_at_once else 1e-5
    )


@pytest.mark.parametrize("pixel_format", BYTES)
def test_a_photograph_becomes_the_cameras_frame(tmp_path, pixel_format):
    Image.new("RGB", (30, 9), (200, 90, 20)).save(tmp_path / "a.png")
    tensor = Net().tensor("uint8", (1, 6, 8, BYTES[pixel_format]), 0)
    ((frame, _),) = read_as_camera([tmp_path / "a.png"], tensor, pixel_format, [])
    colour = [115] if pixel_format == "gray" else [200, 90, 20]
    assert np.abs(by_pillow(frame[0], pixel_format, (8, 6), len(colour)) - colour).max() <= 4


def test_run_verify_and_evaluate_take_photographs(command, tmp_path):
    levels = np.loadtxt(DIGITS.with_name("samples.csv"), delimiter=",").reshape(-1, 8, 8) * 255
    for digit, image in enumerate(levels.astype(np.uint8)):
        (tmp_path / f"test/{digit}").mkdir(parents=True)
        Image.fromarray(np.pad(np.kron(image, np.ones((3, 3), np.uint8)), [(0, 0), (4, 4)])).save(
            tmp_path / f"test/{digit}/a.png"
        )
    given = [DIGITS, "--data", tmp_path / "test", "--camera", "gray:32x24"]
    assert command("run", *given, "-o", tmp_path / "out.npz").status == 0
    with np.load(tmp_path / "out.npz") as written:
        np.testing.assert_array_equal(written["in0"].reshape(-1, 8, 8), levels.astype(int) - 128)
        np.testing.assert_array_equal(written["out0"], tflm(DIGITS.read_bytes(), [written["in0"]])[0])
    assert "Accuracy: 100.00%" in command("evaluate", *given, "--pixels", "0..1", "--against", DIGITS).out
    done = command("verify", *given, "--board", "stm32", "--qemu", "--input-rows", "--frames", 2)
    assert done.status == 0 and "bit for bit" in done.out and "portable C" in done.err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--camera rgb565", "like rgb565:320x240"),
        ("--camera rgb556:8x8", "Did you mean rgb565"),
        ("--camera yuv422:9x8", "even"),
        ("--camera gray:0x8", "from 1 to 4,096"),
        ("--camera gray:8x8 --pixels imagenet", "colour images"),
        ("--resize crop", "needs --camera"),
    ],
)
def test_wrong_usage(command, arguments, words):
    done = command("inspect", DIGITS, *arguments.split())
    assert done.status == 2 and words in done.err
