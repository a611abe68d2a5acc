"""Trains the example's CNN with NumPy, and writes it as digits_float.tflite, with the data that goes with it.

The data is scikit-learn's copy of "Optical Recognition of Handwritten Digits", by E. Alpaydin and C. Kaynak
(UCI Machine Learning Repository, 1998, CC BY 4.0).

    python train.py [FOLDER]
"""

import sys
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.datasets import load_digits

from mcucc.formats import write_tflite
from mcucc.ir import DType, Graph, Model, Node, Signature, Tensor
from mcucc.ir.options import ConvolutionOptions, FullyConnectedOptions, SoftmaxOptions

EPOCHS, BATCH, HELD_OUT, CALIBRATION = 60, 32, 360, 300


class Convolution:
    """With VALID padding. The last covers its whole input, which makes it the fully connected layer."""

    def __init__(self, rng, inputs, outputs, size, stride=1, relu=True):
        self.size, self.stride, self.relu = size, stride, relu
        self.weights = rng.normal(0, np.sqrt(2 / (size * size * inputs)), (outputs, size, size, inputs))
        self.bias = np.zeros(outputs)

    def forward(self, image):
        windows = sliding_window_view(image, (self.size, self.size), axis=(1, 2))[:, :: self.stride, :: self.stride]
        self.image, self.windows = image, windows.transpose(0, 1, 2, 4, 5, 3)
        sums = np.tensordot(self.windows, self.weights, ((3, 4, 5), (1, 2, 3))) + self.bias
        self.output = np.maximum(sums, 0) if self.relu else sums
        return self.output

    def backward(self, gradient):
        """The gradients of the input, the weights and the bias."""
        gradient = gradient * (self.output > 0) if self.relu else gradient
        of_image = np.zeros_like(self.image)
        reach = gradient.shape[1] * self.stride
        for y, x in np.ndindex(self.size, self.size):
            of_image[:, y : y + reach : self.stride, x : x + reach : self.stride] += gradient @ self.weights[:, y, x]
        return of_image, np.tensordot(gradient, self.windows, ((0, 1, 2), (0, 1, 2))), gradient.sum((0, 1, 2))


def logits(layers, images):
    for layer in layers:
        images = layer.forward(images)
    return images[:, 0, 0]


def train(layers, images, digits, rng):
    """Adam on the cross-entropy, with a falling rate and a little noise on the pixels."""
    parameters = [array for layer in layers for array in (layer.weights, layer.bias)]
    moments = [np.zeros((2, *array.shape)) for array in parameters]
    epochs = (np.array_split(rng.permutation(len(images)), len(images) // BATCH) for _ in range(EPOCHS))
    batches = [batch for epoch in epochs for batch in epoch]
    for step, batch in enumerate(batches, 1):
        scores = logits(layers, images[batch] + rng.normal(0, 0.2, images[batch].shape))
        chances = np.exp(scores - scores.max(1, keepdims=True))
        gradient = (chances / chances.sum(1, keepdims=True) - np.eye(10)[digits[batch]])[:, None, None] / len(batch)
        gradients = []
        for layer in reversed(layers):
            gradient, *own = layer.backward(gradient)
            gradients[:0] = own
        rate = 0.01 * (1 - step / len(batches))
        for array, (mean, square), change in zip(parameters, moments, gradients, strict=True):
            mean += 0.1 * (change - mean)
            square += 0.001 * (change**2 - square)
            array -= rate * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)


def as_model(layers):
    source = pixels = Tensor("pixels", DType.FLOAT32, (1, 8, 8, 1))
    nodes = []
    for index, layer in enumerate(layers):
        if layer.relu:
            op, options = "CONV_2D", ConvolutionOptions(activation="RELU", strides=(layer.stride, layer.stride))
            name, shape, weights = f"features_{index}", layer.output.shape[1:], layer.weights
        else:
            op, options = "FULLY_CONNECTED", FullyConnectedOptions()
            name, shape, weights = "logits", (10,), layer.weights.reshape(10, -1)
        bias = Tensor.constant(f"bias_{index}", np.float32(layer.bias))
        operands = [source, Tensor.constant(f"weights_{index}", np.float32(weights)), bias]
        source = Tensor(name, DType.FLOAT32, (1, *shape))
        nodes.append(Node(op, operands, [source], options))
    scores = Tensor("scores", DType.FLOAT32, (1, 10))
    graph = Graph([pixels], [scores], [*nodes, Node("SOFTMAX", [source], [scores], SoftmaxOptions())])
    return Model([graph], [Signature("serving_default", graph, {"pixels": 0}, {"scores": 0})])


def main(folder):
    rng = np.random.default_rng(0)
    data = load_digits()
    order = rng.permutation(len(data.target))
    images, digits = data.images[order, :, :, None] / 16, data.target[order]
    layers = [
        Convolution(rng, 1, 16, size=3),
        Convolution(rng, 16, 16, size=3),
        Convolution(rng, 16, 32, size=2, stride=2),
        Convolution(rng, 32, 10, size=2, relu=False),
    ]
    train(layers, images[HELD_OUT:], digits[HELD_OUT:], rng)
    right = (logits(layers, images[:HELD_OUT]).argmax(1) == digits[:HELD_OUT]).sum()
    print(f"{right} of {HELD_OUT} held-out images are classified right.")
    (folder / "digits_float.tflite").write_bytes(write_tflite(as_model(layers)))
    np.savez_compressed(folder / "calibration.npz", in0=np.float32(images[HELD_OUT:][:CALIBRATION]))
    np.savez_compressed(folder / "test.npz", in0=np.float32(images[:HELD_OUT]), labels=np.uint8(digits[:HELD_OUT]))
    # The first held-out image of each digit, from 0 to 9.
    samples = [images[np.flatnonzero(digits[:HELD_OUT] == digit)[0]].ravel() for digit in range(10)]
    np.savetxt(folder / "samples.csv", samples, fmt="%.4f", delimiter=",")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
