"""Writes the TFLite files of models/, with TensorFlow's own converter. The weights are random.

pip install tensorflow tf_keras
python tests/converted/export_keras.py

Beside each float model goes an .npz with Keras's own results.
"""

from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
import tf_keras

FOLDER = Path(__file__).with_name("models")
FRAMES = 3


def separable_cnn(k):
    image = k.Input((12, 10, 1), batch_size=1)
    x = k.layers.Conv2D(8, (5, 3), strides=2, padding="same")(image)
    x = k.layers.ReLU()(k.layers.BatchNormalization()(x))
    x = k.layers.SeparableConv2D(12, 3, padding="same", activation="relu")(x)
    return k.Model(image, k.layers.Dense(4, activation="softmax")(k.layers.GlobalAveragePooling2D()(x)))


def residual_unet(k):
    image = k.Input((8, 8, 3), batch_size=1)
    top = k.layers.Conv2D(4, 3, padding="same", activation="relu")(image)
    x = k.layers.MaxPooling2D()(top)
    x = k.layers.Add()([x, k.layers.Conv2D(4, 3, padding="same", dilation_rate=2)(x)])
    x = k.layers.Conv2DTranspose(4, 2, strides=2)(x)
    return k.Model(image, k.layers.Conv2D(2, 1, activation="sigmoid")(k.layers.Concatenate()([top, x])))


def causal_cnn(k):
    samples = k.Input((24, 3))  # with a dynamic batch, as most users leave it
    x = k.layers.Conv1D(6, 3, padding="causal", activation="relu")(samples)
    x = k.layers.Conv1D(6, 3, dilation_rate=2, activation="tanh")(k.layers.MaxPooling1D()(x))
    return k.Model(samples, k.layers.Dense(3)(k.layers.Flatten()(x)))


def attention(k):
    tokens = k.Input((5, 8), batch_size=1)
    x = k.layers.LayerNormalization()(tokens + k.layers.MultiHeadAttention(2, 4)(tokens, tokens))
    return k.Model(tokens, k.layers.Dense(4, activation="gelu")(x))


def recurrent(layer, batch_size):
    def build(k):
        samples = k.Input((6, 3), batch_size=batch_size)
        x = getattr(k.layers, layer)(5, return_sequences=True)(samples)
        return k.Model(samples, k.layers.Dense(2)(x))

    return build


# The name's last word says how the model is converted.
MODELS = {
    "separable_cnn_int8": (keras, separable_cnn),
    "separable_cnn_float": (keras, separable_cnn),
    "residual_unet_int8": (keras, residual_unet),
    "causal_cnn_int8": (keras, causal_cnn),
    "causal_cnn_16x8": (tf_keras, causal_cnn),
    "attention_float": (keras, attention),
    "fused_lstm_int8": (tf_keras, recurrent("LSTM", 1)),
    "gru_loop_float": (tf_keras, recurrent("GRU", 1)),
    "lstm_lists_flex": (tf_keras, recurrent("LSTM", None)),
}


def converted(model, kind, samples):
    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    sets = tf.lite.OpsSet
    if kind == "flex":
        converter.target_spec.supported_ops = [sets.TFLITE_BUILTINS, sets.SELECT_TF_OPS]
        converter._experimental_lower_tensor_list_ops = False
    elif kind != "float":
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.representative_dataset = lambda: ([sample] for sample in samples)
        wide = sets.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8
        converter.target_spec.supported_ops = [sets.TFLITE_BUILTINS_INT8 if kind == "int8" else wide]
        converter.inference_input_type = converter.inference_output_type = tf.int8 if kind == "int8" else tf.int16
    return converter.convert()


def main():
    for name, (k, build) in MODELS.items():
        k.utils.set_random_seed(0)
        model, kind = build(k), name.rpartition("_")[2]
        samples = np.float32(np.random.default_rng(0).normal(size=(32, 1, *model.input_shape[1:])))
        (FOLDER / f"{name}.tflite").write_bytes(converted(model, kind, samples))
        if kind in ("float", "flex"):
            np.savez(FOLDER / f"{name}.npz", in0=samples[:FRAMES], out0=[model(each) for each in samples[:FRAMES]])


if __name__ == "__main__":
    main()
