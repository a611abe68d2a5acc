"""Non-maximum suppression and TFLite_Detection_PostProcess."""

import json

import numpy as np
import pytest

import mcucc
from support import Net, assert_close, check, litert, random_frames, run, tflm

CPUS = ["host", "cortex-m4"]


@pytest.mark.parametrize("cpu", CPUS)
def test_hard_and_soft_suppression(cpu):
    net = Net()
    for count, most, overlap, least, *sigma in [
        (30, 8, 0.2, -0.5),
        (4, 9, 0.5, 0.0),
        (30, 30, 0.1, 0.1, 0.0),
        (40, 25, 0.6, 0.1, 0.3),
        (40, 12, 1.0, 0.0, 0.5),
    ]:
        outputs = [net.tensor("int32", (most,)), *[net.tensor("float32", (most,)) for _ in sigma], net.tensor("int32")]
        operands = net.input("float32", (count, 4)), net.input("float32", (count,)), most, overlap, least, *sigma
        net.add(f"NON_MAX_SUPPRESSION_V{4 + len(sigma)}", *operands, output=outputs)
    check(net, litert, frames=random_frames(net.inputs, 5), cpu=cpu)


def detector(net, dtype, columns, classes, most, per_box=1, box_columns=4, **options):
    count, slots = 60, most * per_box
    anchors = np.float32(net.rng.uniform(0.3, 0.7, (count, 4)))
    if dtype != "float32":
        anchors = net.constant(np.uint8(anchors * 200 + 10), 1 / 200, 10)
    operands = (
        net.input(dtype, (1, count, box_columns), zero_point=120),
        net.input(dtype, (1, count, columns), zero_point=9),
    )
    outputs = [net.tensor("float32", shape) for shape in [(1, slots, 4), (1, slots), (1, slots), (1,)]]
    defaults = {"nms_score_threshold": 0.5, "nms_iou_threshold": 0.4, "num_classes": classes, "max_detections": most}
    defaults |= {"y_scale": 10.0, "x_scale": 9.0, "h_scale": 5.0, "w_scale": 6.0, "max_classes_per_detection": per_box}
    net.add("TFLite_Detection_PostProcess", *operands, anchors, output=outputs, **defaults | options)


def check_detections(net, reference, cpu="host"):
    """The references leave unused results unset."""
    frames = random_frames(net.inputs, 4)
    got, expected = run(net, frames, cpu=cpu).outputs, reference(net.file(), frames)
    for layer, node in enumerate(net.nodes):
        counts = expected[4 * layer + 3].reshape(-1, 1, 1)
        assert_close(got[4 * layer + 3], counts)
        used = np.arange(node.outputs[1].size) < counts * node.options.fields["max_classes_per_detection"]
        for index in range(4 * layer, 4 * layer + 3):
            assert_close(got[index][used], expected[index][used], what=f"output {index}")
            assert used.any() and not got[index][~used].any()


@pytest.mark.parametrize("cpu", CPUS)
def test_float_detectors(cpu):
    net = Net()
    detector(net, "float32", 4, 3, 5)
    detector(net, "float32", 1, 1, 40, box_columns=6)
    detector(net, "float32", 5, 5, 7, use_regular_nms=True)
    detector(net, "float32", 4, 3, 20, use_regular_nms=True, detections_per_class=3)
    check_detections(net, tflm, cpu)


def test_quantised_detectors_and_several_classes_to_a_box():
    net = Net()
    detector(net, "uint8", 4, 3, 10)
    detector(net, "uint8", 3, 2, 10, use_regular_nms=True, detections_per_class=4)
    detector(net, "float32", 6, 5, 8, per_box=3)
    check_detections(net, litert)


@pytest.mark.parametrize(("dtype", "reference"), [("float32", "tflm"), ("uint8", "litert")])
def test_verify_has_a_reference_for_a_detector_as_converters_leave_it(command, tmp_path, dtype, reference):
    net = Net()
    detector(net, dtype, 4, 3, 40)
    for output in net.nodes[0].outputs:
        output.shape = ()
    (tmp_path / "ssd.tflite").write_bytes(net.file())
    outcome = command("verify", tmp_path / "ssd.tflite", "--cpu", "host", "--json")
    verdict = json.loads(outcome.out)
    assert (outcome.status, verdict["reference"]) == (0, reference)
    assert max(verdict["tolerances"]) < 0.01


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"classes": 2}, "num_classes is 2"), ({"box_columns": 3}, r"boxes \[1,N,4\]"), ({"h_scale": 0}, "h_scale is 0")],
)
def test_refusals(changes, message):
    net = Net()
    detector(net, **{"dtype": "float32", "columns": 4, "classes": 3, "most": 5} | changes)
    with pytest.raises(mcucc.ModelError, match=message):
        mcucc.build(net.file())
