"""Checks the audio presets and the detection heads on the published models of the acceptance suite.

PYTHONPATH=tests python -m sensors.published ../shared/acceptance
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

import mcucc
from sensors import decoders

PRESETS = {"micro_speech": ("micro_speech", 0), "microwakeword": ("mww_okay_nabu", 1), "mlperf_kws": ("mlperf_kws", 1)}
"""The model, and the steps by which a feature may differ."""
ANCHORS = [[38, 77, 47, 97, 61, 126], [14, 26, 19, 37, 28, 55]]
THRESHOLD = 0.003
"""The recorded inputs show no objects, so only a threshold this low gives boxes to compare."""


def check_clip(suite, recorded, folder):
    clip, preset, _ = recorded.name.split(".")
    model, steps = PRESETS[preset]
    mcucc.run(suite / f"cases/public/{model}.tflite", recorded.with_name(f"{clip}.wav"), folder / "o.npz", audio=preset)
    with np.load(folder / "o.npz") as got, np.load(recorded) as wanted:
        np.testing.assert_allclose(got["in0"].astype(int), wanted["in0"], atol=steps, strict=False)
    print(f"{recorded.name}: equal within {steps} step(s)")


def check_detector(model, decode, by_numpy):
    """`by_numpy` takes the input's size and the real outputs that the reference recorded."""
    graph = mcucc.load(model).graphs[0]
    size = np.array(graph.inputs[0].shape[2:0:-1])
    with np.load(model.with_suffix(".npz")) as recorded:
        boxes, counts = mcucc.run(model, recorded["in0"], decode=decode, threshold=THRESHOLD).outputs
        real = [(recorded[f"out{at}"] - float(each.zero_point)) * each.scale for at, each in enumerate(graph.outputs)]
    for frame, (got, count) in enumerate(zip(boxes, counts.ravel().astype(int), strict=True)):
        wanted = by_numpy(size, *(each[frame, 0] for each in real))
        np.testing.assert_allclose(got[:count], wanted, rtol=1e-4, atol=1e-3, err_msg=model.name)
    assert counts.any(), f"{model.name} gave nothing to compare"
    print(f"{model.name}: {counts.sum():.0f} boxes equal NumPy's")


def fomo(size, grid):
    return decoders.fomo(grid, size, THRESHOLD)


def yolov5_in_percent(size, fields):
    return decoders.suppressed(decoders.yolo_list(fields * [1, 1, 1, 1, 0.01, 0.01], True), size, THRESHOLD)


def darknet(size, *grids):
    pairs = zip(sorted(grids, key=np.size), ANCHORS, strict=True)
    found = [decoders.yolo_grid(grid, anchors, size, True) for grid, anchors in pairs]
    return decoders.suppressed(np.concatenate(found), size, THRESHOLD)


def main(suite, folder):
    for recorded in sorted(suite.glob("audio/*.npz")):
        check_clip(suite, recorded, folder)
    (folder / "anchors.toml").write_text(f"anchors = {ANCHORS}")
    check_detector(suite / "cases/public/fomo_face.tflite", "fomo", fomo)
    check_detector(suite / "wild/fomo_balloon.tflite", "fomo", fomo)
    check_detector(suite / "wild/sscma_yolov5_face.tflite", "yolov5", yolov5_in_percent)
    check_detector(suite / "cases/public/arm_yolo_fastest_face.tflite", folder / "anchors.toml", darknet)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(sys.argv[1]), Path(name))
