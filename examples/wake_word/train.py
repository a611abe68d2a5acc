"""Trains a small network on the features that the firmware will compute, and writes it as an int8 TFLite file.

    python train.py RECORDINGS OUT.tflite

RECORDINGS has a folder of 16 kHz WAV files for each line of labels.txt. The last is for everything that is no word.
"""

import sys
from pathlib import Path

import numpy as np
import soundfile
from sklearn.neural_network import MLPClassifier

import mcucc
from mcucc.formats import write_tflite
from mcucc.ir import DType, Graph, Model, Node, Tensor
from mcucc.ir.options import FullyConnectedOptions, SoftmaxOptions

HERE = Path(__file__).parent
AUDIO, LABELS = HERE / "audio.toml", (HERE / "labels.txt").read_text().split()
RATE, EXAMPLES, HIDDEN = 16000, 9000, (24, 24)


def example(rng, clips, label):
    """A second of noise in which a word has just ended, or in which something else is at any place."""
    is_word = label < len(LABELS) - 1
    sound, before = (each[rng.integers(len(each))] for each in (clips[label], clips[-1]))
    pause = np.zeros(rng.integers(RATE // 10, RATE))
    stream = np.concatenate([np.zeros(RATE), before, pause, sound, np.zeros(RATE)])
    end = len(stream) - RATE + (rng.integers(RATE // 4) if is_word else rng.integers(-len(sound), RATE))
    noise = rng.normal(0, 10 ** rng.uniform(-4, -2), RATE)
    return np.int16(32767 * np.clip(10 ** rng.uniform(-0.8, 0) * stream[end - RATE : end] + noise, -1, 1))


def as_model(network, shape):
    source = features = Tensor("features", DType.FLOAT32, (1, *shape))
    layers, nodes = list(zip(network.coefs_, network.intercepts_, strict=True)), []
    if len(LABELS) == 2:  # scikit-learn then has one logit, which is the second class's lead over the first.
        layers[-1] = tuple(each * [-0.5, 0.5] for each in layers[-1])
    for index, (weights, bias) in enumerate(layers):
        constants = [Tensor.constant(f"{name}_{index}", np.float32(x)) for name, x in (("w", weights.T), ("b", bias))]
        options = FullyConnectedOptions(activation="RELU" if index < len(HIDDEN) else "NONE")
        output = Tensor(f"layer_{index}", DType.FLOAT32, (1, len(bias)))
        nodes.append(Node("FULLY_CONNECTED", [source, *constants], [output], options))
        source = output
    scores = Tensor("scores", DType.FLOAT32, source.shape)
    return write_tflite(
        Model([Graph([features], [scores], [*nodes, Node("SOFTMAX", [source], [scores], SoftmaxOptions())])])
    )


def main(recordings, output):
    rng = np.random.default_rng(0)
    clips = [[soundfile.read(path)[0] for path in sorted((recordings / name).glob("*.wav"))] for name in LABELS]
    labels = np.minimum(rng.integers(len(LABELS) + 1, size=EXAMPLES), len(LABELS) - 1)
    sounds = [example(rng, clips, label) for label in labels]
    features = mcucc.audio_features(AUDIO, sounds)
    network = MLPClassifier(HIDDEN, alpha=0.1, early_stopping=True, random_state=0)
    network.fit(features.reshape(EXAMPLES, -1), labels)
    print(f"{100 * network.best_validation_score_:.1f}% of the examples that were set aside are right.")
    print(mcucc.quantize(as_model(network, features.shape[1:]), sounds[:500], output, audio=AUDIO))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
