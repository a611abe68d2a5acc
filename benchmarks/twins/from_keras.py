"""Writes each network into a folder as TFLite files, in float and in int8. Needs TensorFlow."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf

from benchmarks.twins.networks import EPSILON, NETWORKS, Activation, Builder, Floats, Network


class KerasLayers:
    def channels(self, x: Any) -> int:
        return int(x.shape[-1])

    def conv(self, x: Any, weights: Floats, stride: int, is_depthwise: bool) -> Any:
        options = {"kernel_size": weights.shape[:2], "strides": stride, "padding": "same", "use_bias": False}
        if is_depthwise:
            return _applied(keras.layers.DepthwiseConv2D(**options), x, weights)
        return _applied(keras.layers.Conv2D(weights.shape[-1], **options), x, weights)

    def batch_norm(self, x: Any, gain: Floats, offset: Floats, mean: Floats, variance: Floats) -> Any:
        return _applied(keras.layers.BatchNormalization(epsilon=EPSILON), x, gain, offset, mean, variance)

    def activate(self, x: Any, activation: Activation) -> Any:
        return keras.layers.Activation(activation)(x) if activation else x

    def classify(self, x: Any, weights: Floats, bias: Floats) -> Any:
        return _applied(
            keras.layers.Dense(len(bias), "softmax"), keras.layers.GlobalAveragePooling2D()(x), weights, bias
        )


def _applied(layer: Any, x: Any, *weights: Floats) -> Any:
    y = layer(x)
    layer.set_weights(weights)
    return y


def export(name: str, network: Network, folder: Path) -> None:
    x = keras.Input(network.shape, batch_size=1)
    converter = tf.lite.TFLiteConverter.from_keras_model(keras.Model(x, network.build(Builder(KerasLayers()), x)))
    (folder / f"{name}_float.tflite").write_bytes(converter.convert())
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: ([sample] for sample in network.samples())
    (folder / f"{name}_int8.tflite").write_bytes(converter.convert())


if __name__ == "__main__":
    for each in NETWORKS.items():
        export(*each, Path(sys.argv[1]))
