"""Files that are unsupported, damaged or too large, and weights in other files."""

import re

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

import mcucc
from mcucc.util import limits
from support.onnx_models import MODELS, OnnxNet


def refusal(source):
    with pytest.raises(mcucc.ModelError) as caught:
        mcucc.build(source, cpu="host")
    return str(caught.value)


def test_every_cause_is_named_with_its_node_and_its_cure():
    net = OnnxNet()
    x = net.input(1, 1, 4, 4)
    outputs = [
        net.add("Relu", net.add("NonZero", x)),
        net.add("Resize", net.add("RandomNormalLike", x), "", "", [1, 1, 2, 2], mode="area"),
        net.add("Relu", x, leak=1),
        net.add("Cast", x, to=TensorProto.BFLOAT16),
        net.add("Fancy", x, domain="my.ops"),
    ]
    message = refusal(net.file(*outputs))
    assert "6 reasons" in message
    for pattern in (
        r"NonZero 'node0'.*depends on the data",
        r"RandomNormalLike 'node2'.*model\.eval\(\)",
        r"Resize 'node3'.*mode = 'area'.*nearest, linear, cubic",
        r"Relu 'node4'.*attribute 'leak'",
        r"Cast 'node5'.*bfloat16.*export the model in float32",
        r"Fancy 'node6'.*custom operator",
    ):
        assert re.search(pattern, message), pattern


def test_types_and_opsets():
    net = OnnxNet()
    assert "model.float()" in refusal(net.file(net.add("Relu", net.input(2, dtype=TensorProto.DOUBLE))))
    for opset, cure in ((6, "version_converter"), (999, "pip install --upgrade onnx")):
        net = OnnxNet(opset)
        assert cure in refusal(net.file(net.add("Relu", net.input(2))))


def test_a_file_that_is_cut_short_anywhere_is_damaged():
    file = MODELS["convolutions"]()
    for size in range(3, len(file) - 60, 37):
        assert "damaged" in refusal(file[:size]), size


def test_files_that_are_mistaken_for_onnx():
    assert "ORT format" in refusal(b"\x14\0\0\0ORTM" + bytes(40))
    assert "torch.onnx.export" in refusal(b"\x80\x02\x8a\x0a" + bytes(40))


def test_without_the_onnx_package_the_cure_is_named(monkeypatch):
    monkeypatch.setattr("mcucc.formats.has_onnx", lambda: False)
    with pytest.raises(mcucc.ToolError, match="pip install onnx"):
        mcucc.load(MODELS["qdq"]())


@pytest.fixture
def external(tmp_path):
    """The path of a model whose weights are in weights.data."""
    path = tmp_path / "my folder" / "model.onnx"
    path.parent.mkdir()
    model = onnx.load_from_string(MODELS["convolutions"]())
    onnx.save(model, path, save_as_external_data=True, location="weights.data", size_threshold=0)
    return path


def test_weights_beside_the_model_are_read(external):
    def weights(source):
        return {each.name: each.raw_data for each in mcucc.load(source).graphs[0].translator.model.graph.initializer}

    assert weights(external) == weights(MODELS["convolutions"]())
    digest, data = mcucc.load(external).sha256, external.with_name("weights.data")
    data.write_bytes(data.read_bytes()[::-1])
    assert mcucc.load(external).sha256 != digest


def test_missing_or_short_weights(external):
    assert "Give the model's path" in refusal(external.read_bytes())
    external.with_name("weights.data").write_bytes(bytes(10))
    assert "too short" in refusal(external)
    external.with_name("weights.data").unlink()
    assert "'weights.data', which is missing" in refusal(external)


def test_weights_are_read_only_from_the_folder_of_the_model(external, tmp_path):
    outside = external.with_name("weights.data").rename(tmp_path / "weights.data")
    external.with_name("link.data").symlink_to(outside)
    model = onnx.load(external, load_external_data=False)
    for location in ("../weights.data", str(outside), "link.data"):
        for tensor in model.graph.initializer:
            next(each for each in tensor.external_data if each.key == "location").value = location
        external.write_bytes(model.SerializeToString())
        assert "outside its own folder" in refusal(external)


def test_limits():
    net = OnnxNet()
    x = net.input(2)
    assert "limit" in refusal(net.file(net.add("Expand", x, [1 << 20, 1 << 10, 2])))
    assert "limit" in refusal(net.file(net.add("Reshape", x, np.array([1] * 8 + [2]))))
    for _ in range(limits.MAX_OPERATORS + 1):
        x = net.add("Neg", x)
    assert "4,000 operators" in refusal(net.file(x))


def test_a_function_that_calls_itself():
    net = OnnxNet()
    model = net.model(net.add("Again", net.input(2), domain="local"))
    body = [helper.make_node("Again", ["x"], ["y"], domain="local")]
    model.functions.append(helper.make_function("local", "Again", ["x"], ["y"], body, model.opset_import))
    assert "inside one another" in refusal(model.SerializeToString())
