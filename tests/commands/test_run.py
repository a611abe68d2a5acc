import json

import numpy as np
import pytest

import mcucc
from support import Net, random_frames, tflm
from support.models import stateful
from support.programs import DIGITS, EXAMPLE

SAMPLES = EXAMPLE / "samples.csv"
PIXELS = (np.floor(np.loadtxt(SAMPLES, delimiter=",") * 255 + 0.5) - 128).astype(np.int8).reshape(-1, 1, 8, 8, 1)


def test_classes_and_a_file_that_verify_takes(command, tmp_path):
    done = command("run", DIGITS, "--data", SAMPLES, "--labels", EXAMPLE / "labels.txt", "-o", tmp_path / "out.npz")
    assert done.status == 0 and done.out.splitlines()[7].startswith("frame 7: seven (0.9")
    with np.load(tmp_path / "out.npz") as written:
        assert list(written) == ["in0", "out0"] and np.abs(written["in0"] - PIXELS).max() <= 1  # halves are ties
        np.testing.assert_array_equal(written["out0"], tflm(DIGITS.read_bytes(), [written["in0"]])[0], strict=True)
    assert command("verify", DIGITS, "--cpu", "host", "--data", tmp_path / "out.npz").status == 0


def test_real_values_in_json_with_no_system_compiler(command, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    np.save(tmp_path / "pixels.npy", PIXELS)
    frames = json.loads(command("run", DIGITS, "--data", tmp_path / "pixels.npy", "--json", "--frames", 3).out)[
        "frames"
    ]
    wanted = (tflm(DIGITS.read_bytes(), [PIXELS[:3]])[0] + 128.0) / 256
    np.testing.assert_array_equal([frame["outputs"][0] for frame in frames], wanted)
    assert [frame["top"][0]["class"] for frame in frames] == [0, 1, 2]


@pytest.mark.parametrize("where", [{}, {"board": "stm32", "qemu": True}], ids=["host", "qemu"])
def test_a_runner_keeps_its_state_until_reset(where):
    net = stateful()
    (frames,) = random_frames(net.inputs, 3)
    (wanted,) = tflm(net.file(), [frames])
    output = net.outputs[0]
    with mcucc.Runner(net.file(), **where) as runner:
        np.testing.assert_array_equal([runner.stored(frame)[0] for frame in frames], wanted)
        runner.reset()
        real = [runner(frame * 0.02)[0] for frame in frames]
        np.testing.assert_allclose(real, (wanted.astype(int) - output.zero_point) * output.scale, rtol=1e-6)
        with pytest.raises(mcucc.UsageError, match="3 frames"):
            runner(frames)
    with pytest.raises(mcucc.UsageError, match="closed"):
        runner.reset()


def test_the_state_can_be_reset_for_each_frame():
    net = stateful()
    (frames,) = random_frames(net.inputs, 2)
    np.testing.assert_array_equal(mcucc.run(net.file(), frames).stored, tflm(net.file(), [frames]))
    fresh = mcucc.run(net.file(), {"in0": frames}, keep_state=False)
    np.testing.assert_array_equal(fresh.stored[0][1:], tflm(net.file(), [frames[1:]])[0])


def test_a_frame_that_fails_is_named_and_nothing_is_written(tmp_path):
    net = Net()
    net.add("GATHER", net.constant([1.0, 2.0]), net.input("int32", (1,)))
    with pytest.raises(mcucc.VerificationError, match="frame 2.*out of range"):
        mcucc.run(net.file(), np.array([0, 1, 2]), tmp_path / "out.npz")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("-o data.npz", "that the command reads"),
        ("-o out.csv", ".npz"),
        ("--cpu cortex-m4", "cannot run code for cortex-m4"),
        ("--data data.npz", "once for each"),
        ("--resize zoom", "stretch, crop, pad"),
    ],
)
def test_wrong_usage(command, tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(tmp_path)
    np.savez("data.npz", in0=PIXELS)
    done = command("run", DIGITS, "--data", "data.npz", *arguments.split())
    assert (done.status, done.out) == (2, "") and words in done.err
