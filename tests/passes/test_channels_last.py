"""--channels-last, on models that have their layers between transposes, as those from PyTorch do."""

import numpy as np
import pytest

from mcucc.formats import load
from mcucc.passes import prepare
from passes.test_rewrites import TO_NCHW, TO_NHWC, conv, image, moved, same_size_conv
from support import Net, random_frames, tflm
from support.graphs import working_ops


def segmenter(net):
    x = image(net, (1, 5, 4, 3))
    y = same_size_conv(
        net, net.add("MUL", x, net.constant(np.int8([9, 80, 70, 60, 50]).reshape(5, 1, 1), 0.01), like=x)
    )
    net.add("DEQUANTIZE", net.add("ADD", x, y), like=net.tensor("float32"))


def signal(net):
    x = moved(net, "RESHAPE", moved(net, "TRANSPOSE", image(net, (1, 2, 9)), [0, 2, 1]), [1, 1, 9, 2])
    moved(net, "TRANSPOSE", moved(net, "RESHAPE", conv(net, x, (1, 3)), [1, 7, 5]), [0, 2, 1])


def one_channel(net):
    x = conv(net, moved(net, "RESHAPE", image(net, (1, 1, 6, 4)), [1, 6, 4, 1]))
    net.filtered("FULLY_CONNECTED", moved(net, "RESHAPE", moved(net, "TRANSPOSE", x, TO_NCHW), [1, 40]), (3, 40))


def channels_last_already(net):
    conv(net, moved(net, "TRANSPOSE", moved(net, "TRANSPOSE", image(net), TO_NCHW), TO_NHWC))


def no_image(net):
    net.filtered("FULLY_CONNECTED", moved(net, "TRANSPOSE", image(net, (1, 4, 6)), [0, 2, 1]), (3, 24))


CASES = {
    segmenter: ([(1, 4, 3, 5), (1, 4, 3, 5)], ["MUL", "CONV_2D", "ADD", "DEQUANTIZE"]),
    signal: ([(1, 9, 2), (1, 7, 5)], ["CONV_2D"]),
    one_channel: ([(1, 6, 4, 1), (1, 3)], ["CONV_2D", "FULLY_CONNECTED"]),
    channels_last_already: ([(1, 7, 6, 4), (1, 5, 4, 5)], ["CONV_2D"]),
    no_image: ([(1, 4, 6), (1, 3)], ["FULLY_CONNECTED"]),
}


def built(*cases):
    net = Net(seed=1)
    for case in cases:
        case(net)
    return net


@pytest.mark.parametrize("case", CASES)
def test_the_shapes_and_the_operators_that_are_left(case):
    graph = load(built(case).file()).graphs[0]
    (note,) = prepare(graph, input_shapes={}, channels_last=True)
    assert ([tensor.shape for tensor in (*graph.inputs, *graph.outputs)], working_ops(graph)) == CASES[case]
    assert ("changes nothing" in note) == (case in (channels_last_already, no_image))


def check_verify(command, net, folder, *options):
    (folder / "model.tflite").write_bytes(net.file())
    done = command("verify", folder / "model.tflite", "--cpu", "host", "--channels-last", *options)
    assert done.status == 0, done.out + done.err


def channels_moved_last(frames):
    return [np.moveaxis(each, 2, -1) for each in frames]


@pytest.mark.parametrize("layout", [list, channels_moved_last])
def test_data_in_either_layout_gives_tflms_results(layout, command, tmp_path):
    net = built(segmenter, signal)
    inputs = random_frames(net.inputs)
    sides = {"in": layout(inputs), "out": layout(tflm(net.file(), inputs))}
    np.savez(tmp_path / "data.npz", **{f"{side}{at}": x for side in sides for at, x in enumerate(sides[side])})
    check_verify(command, net, tmp_path, "--data", tmp_path / "data.npz")


def test_verify_and_the_self_test_reorder_the_references_frames(command, tmp_path):
    check_verify(command, built(*CASES), tmp_path, "--self-test")
