"""Verdicts: which reference is taken, and what a difference looks like."""

import json
import re

import numpy as np
import pytest
from packaging import tags

import mcucc
from device.models import one_layer, small_network
from mcucc.formats import load, write_tflite
from mcucc.formats.data.frames import generate_inputs
from mcucc.ir import Model, Signature
from mcucc.ir.step import Chain
from mcucc.verify.compare import first_mismatch
from mcucc.verify.interpreters import LITERT, TFLM, Interpreter
from mcucc.verify.reference import expected_of, subject_of
from support import Net, random_frames, tflm


@pytest.fixture
def verify(command, tmp_path):
    """On the host, unless options say otherwise. Gives the outcome and the JSON."""

    def run(model, *options):
        if isinstance(model, Net | bytes):
            content, model = model.file() if isinstance(model, Net) else model, tmp_path / "model.tflite"
            model.write_bytes(content)
        done = command("verify", model, "--json", *options, *([] if "--board" in options else ["--cpu", "host"]))
        return done, json.loads(done.out or "null")

    return run


def installed(monkeypatch, *interpreters):
    monkeypatch.setattr(Interpreter, "is_installed", property(lambda self: self in interpreters))


def test_one_changed_bit(verify, model, tmp_path):
    inputs = random_frames(load(model).graphs[0].inputs, 3)
    (wanted,) = tflm(model.read_bytes(), inputs)
    np.savez(tmp_path / "right.npz", in0=inputs[0], out0=wanted)
    done, verdict = verify(model, "--data", tmp_path / "right.npz")
    assert (done.status, verdict["passed"], verdict["reference"], verdict["frames"]) == (0, True, "data", 3)

    right = int(wanted[2, 0, 4])
    wanted[2, 0, 4] ^= 1
    np.savez(tmp_path / "wrong.npz", in0=inputs[0], out0=wanted)
    done, verdict = verify(model, "--data", tmp_path / "wrong.npz")
    assert done.status == 1 and "No layer differs from TensorFlow Lite Micro" in done.err
    assert f"Frame 2 differs from the outputs in --data: output 0 has {right} at [0, 4], where {right ^ 1}" in done.err
    found = {"frame": 2, "output": 0, "position": [0, 4], "actual": right, "expected": right ^ 1, "count": 1}
    assert verdict["difference"] == found | {"first_layer": None}


@pytest.mark.parametrize("interpreters", [(TFLM,), ()], ids=["tflm", "portable-c"])
def test_names_the_first_wrong_layer(verify, model, sabotage, monkeypatch, interpreters):
    installed(monkeypatch, *interpreters)
    sabotage("if (layer == 1) ((uint8_t *)output)[11] ^= 0x80;")
    done, verdict = verify(model, "--board", "stm32", "--qemu")
    assert done.status == 1 and "is that of operator 1 (DEPTHWISE_CONV_2D), in frame 0" in done.err, done.err
    assert ("and not the compiler" in done.err) == (not interpreters)
    layer = verdict["difference"]["first_layer"]
    assert layer["position"] == [0, 0, 1, 3] and abs(layer["actual"] - layer["expected"]) == 128


def test_names_a_streamed_layer(verify, sabotage):
    net = small_network(size=24)
    program = mcucc.build(net.file(), cpu="cortex-m4", optimize="ram").program
    assert any(isinstance(each, Chain) and program.steps[1] in each.steps for each in program.instructions)
    wanted = 13 * 24 * 8 + 5  # row 13, channel 5
    sabotage(
        f"static size_t done; size_t at = {wanted} - done % (24 * 24 * 8);"
        "if (layer == 1) { done += bytes; if (at < bytes) ((uint8_t *)output)[at] ^= 0x80; }"
    )
    done, verdict = verify(net, "--board", "stm32", "--qemu", "--optimize", "ram")
    layer = verdict["difference"]["first_layer"]
    assert (layer["name"], layer["position"]) == ("operator 1 (DEPTHWISE_CONV_2D)", [0, 13, 0, 5])


def test_litert_stands_in(verify, model, monkeypatch):
    installed(monkeypatch, LITERT)
    done, verdict = verify(model)
    assert (done.status, verdict["reference"], verdict["tolerances"]) == (0, "litert", [3.01])
    assert "pip install tflite-micro" in done.err


def test_a_build_is_never_its_own_reference(verify, model, monkeypatch):
    installed(monkeypatch)
    done, verdict = verify(model)
    assert (done.status, verdict) == (3, None)
    assert "pip install tflite-micro" in done.err and "pip install ai-edge-litert" in done.err


@pytest.mark.parametrize(
    ("tag", "advised"),
    [
        ("cp312-cp312-manylinux_2_28_x86_64.manylinux_2_27_x86_64", ["tflite-micro", "ai-edge-litert"]),
        ("cp312-cp312-manylinux_2_27_aarch64", ["ai-edge-litert"]),
        ("cp313-cp313-win_amd64", ["ai-edge-litert"]),
        ("cp314-cp314-macosx_12_0_arm64", ["ai-edge-litert"]),
        ("cp312-cp312-musllinux_1_2_x86_64", []),
        ("cp315-cp315-manylinux_2_28_x86_64", []),
    ],
)
def test_only_what_this_computer_can_install_is_advised(verify, model, monkeypatch, tag, advised):
    installed(monkeypatch)
    monkeypatch.setattr(tags, "sys_tags", lambda: tags.parse_tag(tag))
    done, _ = verify(model)
    assert re.findall(r"pip install ([\w-]+)", done.err) == advised
    assert ("x86-64 Linux" in done.err) == ("tflite-micro" not in advised)


def test_mcucc_is_not_blamed_for_a_fault_of_tflm(verify):
    net = Net()
    net.add("RELU6", net.input("int8", (1, 64), 0.1, -5), output=net.tensor("int8", (1, 64), 6 / 255, -128))
    done, verdict = verify(net)
    assert (done.status, verdict["reference"]) == (0, "litert")
    assert "known to be wrong in operator 0 (RELU6)" in done.err


def test_an_input_that_the_model_rejects(verify, tmp_path):
    net = Net()
    net.add("GATHER", net.constant([1.0, 2.0]), net.input("int32", (1,)))
    np.savez(tmp_path / "data.npz", in0=[[2]], out0=[[0.0]])
    done, _ = verify(net, "--data", tmp_path / "data.npz")
    assert done.status == 1 and "An index was out of range in operator 0 (GATHER)" in done.err


def test_signature_and_input_shape(verify):
    main, other = small_network().graph(), one_layer("RELU", shape=(1, 1, 4)).graph()
    other.inputs[0].dynamic_axes = (1,)
    signatures = [Signature("main", main, {"image": 0}, {"y": 0}), Signature("other", other, {"audio": 0}, {"y": 0})]
    file = write_tflite(Model([main, other], signatures))
    done, verdict = verify(file, "--signature", "other", "--input-shape", "audio=1,7,4")
    assert (done.status, verdict["reference"]) == (0, "litert"), done.err
    assert "stale shape" in done.err


def test_state_carries_over(verify, stateful_model):
    done, verdict = verify(stateful_model)
    assert (done.status, verdict["frames"], verdict["reference"]) == (0, 24, "tflm"), done.err


def test_reference_results(model):
    build = mcucc.build(model, cpu="cortex-m4")
    inputs = generate_inputs(build.program.inputs, 2)
    expected = expected_of(subject_of(mcucc.load(model), build.program, build.options), inputs)
    np.testing.assert_array_equal(expected.outputs[0], tflm(model.read_bytes(), inputs)[0])


@pytest.mark.parametrize(
    ("actual", "expected", "differs"),
    [
        (np.float32([np.nan, np.inf]), np.float32([np.nan, np.inf]), False),
        (np.float32([np.nan]), np.float32([1]), True),
        (np.float32([np.inf]), np.float32([-np.inf]), True),
        (np.int64([2**62]), np.int64([2**62 + 1]), True),
        (np.int8([-128]), np.int8([127]), True),
        (np.array(True), np.array(False), True),
    ],
)
def test_awkward_values(actual, expected, differs):
    mismatch = first_mismatch(actual, expected, 0.5)
    assert bool(mismatch) == differs
    json.dumps(mismatch and mismatch.as_json(), allow_nan=False)
