"""Writes the ONNX files of models/, with both of PyTorch's exporters and ONNX Runtime's quantiser.

pip install torch onnx onnxscript onnxruntime
python tests/converted/export_torch.py

The weights are random. Beside each float model goes an .npz with PyTorch's own results.
"""

from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime.quantization import CalibrationDataReader, quantize_static
from torch import nn

FOLDER = Path(__file__).with_name("models")
FRAMES = 3


class MobileBlock(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 8, 3, stride=2, padding=1), nn.BatchNorm2d(8), nn.ReLU6())
        self.block = nn.Sequential(nn.Conv2d(8, 8, 3, padding=1, groups=8), nn.ReLU(), nn.Conv2d(8, 8, 1))
        self.head = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(8, 4))

    def forward(self, image):
        x = self.stem(image)
        return self.head(x + self.block(x))


class Gesture(nn.Module):
    def __init__(self):
        super().__init__()
        self.features = nn.Sequential(nn.Conv1d(3, 6, 3), nn.SiLU())
        self.gru = nn.GRU(6, 5, batch_first=True, bidirectional=True)
        self.head = nn.Sequential(nn.LayerNorm(10), nn.Linear(10, 3))

    def forward(self, samples):
        return self.head(self.gru(self.features(samples).transpose(1, 2))[0][:, -1])


class Samples(CalibrationDataReader):
    def __init__(self, samples):
        self.feeds = ({"input": sample.numpy()} for sample in samples)

    def get_next(self):
        return next(self.feeds, None)


def export(name, network, shape, dynamo):
    torch.manual_seed(0)
    model, samples, path = network().eval(), torch.randn(16, *shape), FOLDER / f"{name}.onnx"
    torch.onnx.export(model, (samples[0],), path, input_names=["input"], dynamo=dynamo, external_data=False)
    file = onnx.load(path)
    for node in file.graph.node:
        del node.metadata_props[:]  # stack traces, with the paths of whoever ran this
    onnx.save(file, path)
    with torch.no_grad():
        np.savez(path.with_suffix(".npz"), in0=samples[:FRAMES], out0=np.stack([model(x) for x in samples[:FRAMES]]))
    return path, samples


def main():
    export("gesture_gru_script", Gesture, (1, 3, 10), dynamo=False)
    path, samples = export("mobile_block_dynamo", MobileBlock, (1, 3, 12, 12), dynamo=True)
    quantize_static(path, FOLDER / "mobile_block_qdq.onnx", Samples(samples), per_channel=True)


if __name__ == "__main__":
    main()
