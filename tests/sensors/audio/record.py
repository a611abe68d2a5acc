"""Records what each library makes of one clip, for ../test_audio_features.py.

Run `python record.py LIBRARY` where that library is installed. It writes LIBRARY.npz, with the features of each case
and the TOML text that should give the same.
"""

import sys
from pathlib import Path

import numpy as np


def clip(samples=4000):
    """Digital silence, a chirp with overtones in noise, and then faint noise."""
    rng, time = np.random.default_rng(0), np.arange(samples) / 16000
    chirp = sum(np.sin(2 * np.pi * n * (200 * time + 900 * time**2)) / n for n in range(1, 12))
    part = np.arange(samples) / samples
    sound = np.where(part < 0.7, 7000 * chirp + rng.normal(0, 300, samples), rng.normal(0, 3, samples))
    return np.int16(np.roll(sound * (part > 0.2), samples // 20))


def with_librosa(sound):
    import librosa

    mel = {"y": sound, "sr": 16000}
    yield "mfcc", "", librosa.feature.mfcc(**mel)
    bands = librosa.feature.melspectrogram(**mel, n_fft=512, win_length=401, hop_length=160, n_mels=20, fmin=50)
    keys = "n_fft = 512\nwin_length = 401\nhop_length = 160\nn_mels = 20\nfmin = 50\nreference = 'max'"
    yield "log_mel", keys, librosa.power_to_db(bands, ref=np.max)
    mel["y"] = librosa.util.normalize(sound)
    bands = librosa.feature.melspectrogram(
        **mel, n_fft=256, hop_length=300, n_mels=12, htk=True, norm=None, center=False, power=1, window="hamming"
    )
    keys = "n_fft = 256\nhop_length = 300\nn_mels = 12\nmel_scale = 'htk'\nmel_norm = 'none'\npadding = 'none'\n"
    keys += "power = 1\nwindow = 'hamming'\nnormalize = 'abs'\nlog_floor = 1e-5\ntop_db = 60"
    yield "log_mel", keys, librosa.amplitude_to_db(bands, top_db=60)


def with_torchaudio(sound):
    import torch
    from torchaudio import transforms

    sound = torch.from_numpy(sound[::-1].copy())  # so that the padding reflects something
    yield "mfcc", "n_mels = 40\nn_mfcc = 13", transforms.MFCC(16000, 13, melkwargs={"n_mels": 40})(sound)
    bands = transforms.MelSpectrogram(16000, 1024, 640, 320, n_mels=16, f_max=7000)(sound)
    keys = "n_fft = 1024\nwin_length = 640\nhop_length = 320\nn_mels = 16\nf_max = 7000\nmean = -10\ndeviation = 20"
    yield "log_mel", keys, (transforms.AmplitudeToDB()(bands) + 10) / 20
    yield "spectrogram", "n_fft = 32\nhop_length = 201", transforms.Spectrogram(32, hop_length=201)(sound)


def with_tensorflow(sound):
    import tensorflow as tf

    yield "spectrogram", "frame_length = 255\nframe_step = 700", tf.abs(tf.signal.stft(sound, 255, 700))
    spectrum = tf.abs(tf.signal.stft(sound, 400, 160, 400, pad_end=True))
    logs = tf.math.log(spectrum @ tf.signal.linear_to_mel_weight_matrix(20, 201, 16000) + 1e-6)
    yield "log_mel", "frame_length = 400\nframe_step = 160\nfft_length = 400\npadding = 'end'", logs
    second = np.float32(clip(16000))
    spectrum = tf.abs(tf.signal.stft(second / second.max(), 480, 320))
    logs = tf.math.log(spectrum @ tf.signal.linear_to_mel_weight_matrix(40, 257, 16000, 20, 4000) + 1e-6)
    yield "mfcc", "preset = 'mlperf_kws'", tf.signal.mfccs_from_log_mel_spectrograms(logs)[:, :10]


def with_pymicro_features(_):
    from pymicro_features import MicroFrontend

    front_end = MicroFrontend()
    frames = [front_end.process_samples(hop.tobytes()).features for hop in clip(16000).reshape(-1, 160)]
    yield None, "preset = 'microwakeword'", [each for each in frames if each]


def with_tflm(_):
    """Give the path of TFLM's audio_preprocessor_int8.tflite after the library's name."""
    from tflite_micro.python.tflite_micro.runtime import Interpreter

    model, frames = Interpreter.from_file(sys.argv[2]), []
    for frame in np.lib.stride_tricks.sliding_window_view(clip(16000), 480)[::320]:
        model.set_input(frame[None].copy(), 0)
        model.invoke()
        frames.append(model.get_output(0).copy())
    yield None, "preset = 'micro_speech'", frames


LIBRARIES = {
    "librosa": with_librosa,
    "torchaudio": with_torchaudio,
    "tf.signal": with_tensorflow,
    "microfrontend": with_pymicro_features,
    "tflm": with_tflm,
}

if __name__ == "__main__":
    name, arrays = sys.argv[1], {}
    for index, (features, keys, values) in enumerate(LIBRARIES[name](np.float32(clip() / 32768))):
        first = "" if "preset" in keys else f"convention = '{name}'\nsample_rate = 16000\nfeatures = '{features}'\n"
        pcm = clip(16000) if "preset" in keys else clip()[:: -1 if name == "torchaudio" else 1]
        arrays |= {f"toml{index}": first + keys, f"pcm{index}": pcm, f"features{index}": np.asarray(values, np.float32)}
    np.savez_compressed(Path(__file__).with_name(f"{name}.npz"), **arrays)
