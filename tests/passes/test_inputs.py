"""Dynamic shapes, constant folding and signatures."""

import numpy as np
import pytest

import mcucc
from mcucc.formats import open_model, write_tflite
from mcucc.formats.tflite.binary_writer import write_binary
from mcucc.formats.tflite.schema import load_schema
from mcucc.ir import Model, Signature
from mcucc.util.errors import UsageError
from support import Net, assert_close, random_frames, run
from support.graphs import prepared, refusal, twin, working_ops


def flattening(dynamic_axes, shape=(1, 1, 3)):
    """Keras's Flatten, with the stale shapes that the converter stores."""
    net = Net()
    x = net.input("float32", shape)
    x.name, x.dynamic_axes = "audio", dynamic_axes
    sizes = net.add("SHAPE", x, output=net.tensor("int32", (3,)), out_type="INT32")
    batch = net.add("STRIDED_SLICE", sizes, [0], [1], [1], shrink_axis_mask=1)
    wanted = net.add("PACK", batch, -1, values_count=2)
    net.add("NEG", net.add("RESHAPE", x, wanted, output=twin(net, x, (1, 1))))
    return net


def test_a_dynamic_batch_is_1_and_the_shape_chain_is_folded():
    graph = prepared(flattening((0,), (7, 2, 3)), rewrite=False)
    assert [node.op for node in graph.nodes] == ["RESHAPE", "NEG"]
    assert (graph.inputs[0].shape, graph.outputs[0].shape) == ((1, 2, 3), (1, 6))


def test_another_dynamic_axis_is_asked_for_and_blames_no_layer():
    (reason,) = refusal(flattening((0, 1))).reasons
    assert "--input-shape audio=1,N,3" in reason


def test_a_given_shape_reaches_the_outputs():
    frames = np.arange(24, dtype=np.float32).reshape(1, 2, 4, 3)
    result = run(flattening((0, 1)), [frames], input_shapes={"audio": (2, 4, 3)})
    np.testing.assert_array_equal(result.outputs[0], -frames.reshape(1, 2, 12))


@pytest.mark.parametrize(
    ("shapes", "message"),
    [
        ({"sound": (1, 2, 3)}, "no input 'sound'. It has 'audio'"),
        ({"audio": (2, 3)}, "needs 3 sizes"),
        ({"audio": (1, 0, 3)}, "above 0"),
        ({"audio": (1, 1 << 40, 3)}, "over the limit"),
    ],
)
def test_a_wrong_shape_is_wrong_usage(shapes, message):
    with pytest.raises(UsageError, match=message):
        mcucc.build(flattening((0, 1)).file(), input_shapes=shapes)


def test_unneeded_operators_are_dropped_even_if_they_cannot_be_compiled():
    net = Net()
    x = net.input("float32", (4,))
    net.add("TANH", net.add("RANDOM_UNIFORM", [4], output=twin(net, x)))
    net.outputs = [net.add("NEG", x)]
    assert working_ops(prepared(net, rewrite=False)) == ["NEG"]


def test_an_output_may_be_an_input_a_constant_or_another_output():
    net = Net()
    x = net.input("float32", (4,))
    y = net.add("NEG", x)
    net.outputs = [y, x, y, net.add("ADD", [1.0, 2.0], [3.0, 5.0])]
    (frames,) = random_frames(net.inputs)
    for got, expected in zip(run(net, [frames]).outputs, [-frames, frames, -frames, [[4, 7]] * 2], strict=True):
        assert_close(got, expected)


def two_signatures():
    graphs = []
    for op in ("NEG", "SQUARE"):
        net = Net()
        net.add(op, net.input("float32", (1, 2)))
        graphs.append(net.graph())
    signatures = [
        Signature(key, graph, {"x": 0}, {key: 0}) for key, graph in zip(("neg", "square"), graphs, strict=True)
    ]
    return write_tflite(Model(graphs, signatures[::-1]))


def test_the_default_signature_is_the_main_subgraph_with_a_note():
    result = run(two_signatures(), [np.float32([[[2, 3]]])])
    assert result.outputs[0].ravel().tolist() == [-2, -3]
    assert result.program.output_keys == {"neg": 0}
    assert any("'square'" in note and "--signature" in note for note in result.program.notes)


def test_a_signature_is_picked_and_its_names_take_shapes():
    result = run(two_signatures(), [np.float32([[[2, 3, 4]]])], signature="square", input_shapes={"x": (1, 3)})
    assert result.outputs[0].ravel().tolist() == [4, 9, 16]
    assert (result.program.output_keys, result.program.notes) == ({"square": 0}, ())


def test_an_unknown_signature_lists_the_others():
    with pytest.raises(UsageError, match="no signature 'cube'. It has 'square', 'neg'"):
        mcucc.build(two_signatures(), signature="cube")


def test_sparse_weights_are_made_dense():
    net = Net()
    weights = net.add("DENSIFY", np.zeros((2, 3), np.float32))
    net.add("FULLY_CONNECTED", net.input("float32", (1, 3)), weights, None)
    document = open_model(net.file()).document
    sparse = next(tensor for tensor in document["subgraphs"][0]["tensors"] if tensor["name"] == "c1")
    columns = {"format": "SPARSE_CSR"}
    for part, values in (("segments", [0, 1, 3]), ("indices", [2, 0, 1])):
        columns |= {f"array_{part}_type": "Int32Vector", f"array_{part}": {"values": values}}
    sparse["sparsity"] = {"traversal_order": [0, 1], "dim_metadata": [{"dense_size": 2}, columns]}
    document["buffers"][sparse["buffer"]]["data"] = np.float32([2, 3, 5]).view(np.uint8)
    file = write_binary(document, load_schema("tflite"))
    assert run(file, [np.float32([[[1, 10, 100]]])]).outputs[0].ravel().tolist() == [200, 53]
