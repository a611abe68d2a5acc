"""Writes each network into a folder as ONNX files, in float and in int8. Needs PyTorch, onnxscript and ONNX Runtime."""

from __future__ import annotations

import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from onnxruntime.quantization import quantize_static
from torch.nn import functional

from benchmarks.twins.networks import EPSILON, NETWORKS, Activation, Builder, Floats, Network


class TorchLayers:
    def channels(self, x: Any) -> int:
        return int(x.shape[1])

    def conv(self, x: Any, weights: Floats, stride: int, is_depthwise: bool) -> Any:
        filters = torch.tensor(weights.transpose((2, 3, 0, 1) if is_depthwise else (3, 2, 0, 1)).copy())
        # Keras's "same" padding can be greater after the image than before it, which takes a layer of its own here.
        rows, columns = (
            max(k - 1 - (int(n) - 1) % stride, 0) for n, k in zip(x.shape[2:], weights.shape, strict=False)
        )
        if rows % 2 or columns % 2:
            x = functional.pad(x, (0, columns % 2, 0, rows % 2))
        groups = len(filters) if is_depthwise else 1
        return functional.conv2d(x, filters, stride=stride, padding=(rows // 2, columns // 2), groups=groups)

    def batch_norm(self, x: Any, gain: Floats, offset: Floats, mean: Floats, variance: Floats) -> Any:
        return functional.batch_norm(x, *map(torch.tensor, (mean, variance, gain, offset)), eps=EPSILON)

    def activate(self, x: Any, activation: Activation) -> Any:
        return getattr(functional, activation)(x) if activation else x

    def classify(self, x: Any, weights: Floats, bias: Floats) -> Any:
        features = functional.adaptive_avg_pool2d(x, 1).flatten(1)
        return functional.linear(features, torch.tensor(weights.T.copy()), torch.tensor(bias)).softmax(1)


def export(name: str, network: Network, folder: Path) -> None:
    model = torch.nn.Module().eval()
    model.forward = lambda x: network.build(Builder(TorchLayers()), x)
    samples = network.samples().transpose(0, 1, 4, 2, 3).copy()
    in_float = folder / f"{name}_float.onnx"
    torch.onnx.export(model, (torch.tensor(samples[0]),), in_float, input_names=["x"], external_data=False)
    feeds = ({"x": sample} for sample in samples)
    reader = SimpleNamespace(get_next=lambda: next(feeds, None))
    quantize_static(in_float, folder / f"{name}_int8.onnx", reader, per_channel=True)


if __name__ == "__main__":
    for each in NETWORKS.items():
        export(*each, Path(sys.argv[1]))
