"""What the reader makes of sound files, and `verify` and `convert` on them. ONNX Runtime gives the expected values."""

import json
from dataclasses import replace

import numpy as np
import pytest

import mcucc
from mcucc.driver.host import start_on_host
from mcucc.formats.data.frames import generate_inputs
from mcucc.formats.onnx.operators import READERS
from mcucc.ir import DType
from mcucc.verify.interpreters import ONNX_RUNTIME, TFLM, Interpreter
from support.onnx_models import MODELS, OnnxNet


@pytest.fixture
def saved(tmp_path):
    def save(name):
        (tmp_path / "model.onnx").write_bytes(MODELS[name]())
        return tmp_path / "model.onnx"

    return save


@pytest.mark.parametrize("name", ["qoperator", "recurrent", "classical"])
def test_it_matches_onnx_runtime(command, saved, name):
    done = command("verify", saved(name), "--cpu", "host", "--json")
    assert done.status == 0, done.err
    assert json.loads(done.out)["reference"] == "onnxruntime"


@pytest.mark.parametrize(
    ("name", "op", "is_chosen", "flags", "layer"),
    [
        ("convolutions", "Conv", lambda attributes: attributes["group"] > 1, ["--channels-last"], "node2"),
        ("qdq", "Conv", lambda attributes: True, [], "node3"),
    ],
)
def test_the_first_wrong_layer_is_named(command, saved, monkeypatch, name, op, is_chosen, flags, layer):
    """A fault is put into the reader: it mirrors one layer's filters."""
    reader = READERS["", op]

    def faulty(b, x: mcucc.ir.Tensor, weights: mcucc.ir.Tensor, bias: mcucc.ir.Tensor | None = None, **attributes):
        return reader.function(b, x, b.reverse(weights, [3]) if is_chosen(attributes) else weights, bias, **attributes)

    monkeypatch.setitem(READERS, ("", op), replace(reader, function=faulty, attributes_of=reader.function))
    done = command("verify", saved(name), "--cpu", "host", *flags)
    assert done.status == 1
    assert f"'{layer}'" in done.err.partition("The first layer that differs from ONNX Runtime is")[2].split(":")[0]


def test_without_onnx_runtime_the_cure_is_named(command, saved, monkeypatch):
    monkeypatch.setattr(Interpreter, "is_installed", property(lambda self: self is not ONNX_RUNTIME))
    done = command("verify", saved("convolutions"), "--cpu", "host")
    assert done.status == 3 and "pip install onnxruntime" in done.err


@pytest.mark.parametrize("name", ["qdq", "qoperator"])
def test_tflm_gives_our_bits_on_the_converted_file(command, saved, tmp_path, name):
    assert command("convert", saved(name), tmp_path / "model.tflite").status == 0
    with start_on_host(mcucc.load(saved(name))) as process:
        program = process.program
        (frames,) = generate_inputs(program.inputs, 6)
        ours = np.stack([process.infer([frame])[0] for frame in frames])
    (theirs,) = TFLM.run((tmp_path / "model.tflite").read_bytes(), [frames], [program.outputs[0].shape])
    assert np.array_equal(ours, theirs) and len(np.unique(ours)) > 10
    assert all(step.output.dtype is DType.INT8 for step in program.steps if step.macs)


def test_recurrent_layers_become_loops_that_tflm_runs(saved, tmp_path):
    mcucc.convert(saved("recurrent"), tmp_path / "model.tflite")
    graph = mcucc.load(tmp_path / "model.tflite").graphs[0]
    frames, shapes = generate_inputs(graph.inputs, 2), [tensor.shape for tensor in graph.outputs]
    converted = TFLM.run((tmp_path / "model.tflite").read_bytes(), frames, shapes)
    for got, wanted in zip(converted, ONNX_RUNTIME.run(MODELS["recurrent"](), frames, shapes), strict=True):
        np.testing.assert_allclose(got, wanted, atol=1e-5)


def test_recurrent_layers_run_on_the_recurrent_kernel():
    steps = mcucc.build(MODELS["recurrent"](), cpu="host").program.steps
    assert sum(step.kernel.name.startswith("recurrent") for step in steps) == 3


def test_trees_are_not_converted(command, saved, tmp_path):
    done = command("convert", saved("classical"), tmp_path / "model.tflite")
    assert done.status == 1 and "TFLite has no operator for decision trees" in done.err
    assert not (tmp_path / "model.tflite").exists()


@pytest.mark.parametrize("classes", [{"classlabels_strings": ["löw", "high"]}, {"classlabels_int64s": [7, -1]}])
def test_the_classes_of_a_zip_map_become_the_labels(tmp_path, classes):
    net = OnnxNet()
    file = net.file(net.add("ZipMap", net.add("Softmax", net.input(1, 2)), domain="ai.onnx.ml", **classes))
    labels = tuple(map(str, *classes.values()))
    assert mcucc.build(file, cpu="host").program.labels == labels
    mcucc.convert(file, tmp_path / "model.tflite")
    assert mcucc.load(tmp_path / "model.tflite").labels == labels


def test_dynamic_axes(command, tmp_path):
    net = OnnxNet()
    x = net.input("batch", "time", 2)
    (tmp_path / "model.onnx").write_bytes(file := net.file(net.add("Reshape", x, net.add("Shape", x))))
    with pytest.raises(mcucc.ModelError, match="--input-shape in0=1,N,2"):
        mcucc.build(file, cpu="host")
    assert mcucc.build(file, cpu="host", input_shapes={"in0": (1, 7, 2)}).program.outputs[0].shape == (1, 7, 2)
    assert not command("convert", tmp_path / "model.onnx", tmp_path / "a.tflite", "--input-shape", "in0=1,5,2").status
    assert mcucc.load(tmp_path / "a.tflite").graphs[0].outputs[0].shape == (1, 5, 2)


def test_operators_that_no_node_test_has_in_float32():
    net = OnnxNet(opset=29)
    x, values = net.input(2, 3), np.array([[-2, 0.1, 1], [3, -0.5, 0]], np.float32)
    image = net.add("Cast", net.add("Reshape", net.add("Mul", net.add("Abs", x), 80.0), [1, 1, 2, 3]), to=2)
    larger = net.add("Resize", image, "", "", [1, 1, 4, 3], mode="linear")
    with start_on_host(mcucc.load(net.file(net.add("Erfc", x), net.add("LogCumSumExp", x, axis=1), larger))) as process:
        complement, sums, resized = process.infer([values])
    np.testing.assert_allclose(complement.ravel()[:3], [1.9953223, 0.8875371, 0.1572992], atol=1e-6)
    np.testing.assert_allclose(sums, np.logaddexp.accumulate(values, 1), atol=1e-5)
    assert resized[0, 0].tolist() == [[160, 8, 80], [180, 16, 60], [220, 32, 20], [240, 40, 0]]
