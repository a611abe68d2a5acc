"""The front end against what each library made of one clip. audio/record.py recorded those results."""

import re
from pathlib import Path

import numpy as np
import pytest
import soundfile

import mcucc
from support import Net, run, tflm


def recorded(library):
    with np.load(Path(__file__).with_name("audio") / f"{library}.npz") as file:
        keys = [(f"toml{at}", f"pcm{at}", f"features{at}") for at in range(len(file) // 3)]
        return [(str(file[text]), file[pcm], file[features]) for text, pcm, features in keys]


def recipe(folder, text):
    (folder / "audio.toml").write_text(text)
    return folder / "audio.toml"


def passing_through(dtype, shape, *quantization):
    net = Net()
    features = net.input(dtype, shape, *quantization)
    net.add("MAXIMUM", features, features, like=features)
    return net


def features_on(cpu, net, audio, pcm, hop):
    """The model's first output, after each hop that it ran for."""
    result = run(net, [pcm[: len(pcm) // hop * hop].reshape(-1, hop)], cpu=cpu, audio=audio)
    return result.outputs[0]


@pytest.mark.parametrize("case", range(3))
@pytest.mark.parametrize("library", ["librosa", "torchaudio", "tf.signal"])
def test_each_convention_equals_its_library(tmp_path, library, case):
    text, pcm, wanted = recorded(library)[case]
    (got,) = mcucc.audio_features(recipe(tmp_path, text), pcm)
    np.testing.assert_allclose(got, wanted, atol=2e-4 * np.abs(wanted).max())


def test_microwakeword_equals_pymicro_features():
    ((_, pcm, wanted),) = recorded("microfrontend")
    np.testing.assert_array_equal(mcucc.audio_features("microwakeword", pcm)[0], wanted)


@pytest.mark.parametrize("cpu", ["host", "cortex-m0", "cortex-m4", "cortex-m55", "rv32imc"])
def test_micro_speech_equals_tflm_on_every_cpu(cpu):
    ((_, pcm, wanted),) = recorded("tflm")
    net = passing_through("int8", (1, 49 * 40), 0.101715684, -128)
    np.testing.assert_array_equal(features_on(cpu, net, "micro_speech", pcm, 320)[-1].ravel(), wanted.ravel())


@pytest.mark.parametrize("cpu", ["cortex-m0", "cortex-m4"])
def test_microwakeword_is_the_same_on_a_chip(cpu):
    ((_, pcm, wanted),) = recorded("microfrontend")
    net = passing_through("float32", (1, *wanted.shape))
    np.testing.assert_array_equal(features_on(cpu, net, "microwakeword", pcm, 160)[-1, 0], wanted)


@pytest.mark.parametrize("cpu", ["cortex-m4", "cortex-m55"])
def test_the_mfcc_equals_tensorflow_on_a_chip(cpu):
    _, pcm, wanted = recorded("tf.signal")[2]
    got = features_on(cpu, passing_through("float32", (1, 49, 10)), "mlperf_kws", pcm, 320)[-1, 0]
    np.testing.assert_allclose(got, wanted, atol=2e-4 * np.abs(wanted).max())


def test_run_writes_the_features_of_a_wav_file_in_any_form(command, tmp_path):
    ((_, pcm, wanted),) = recorded("tflm")
    net = Net()
    net.filtered("FULLY_CONNECTED", net.input("int8", (1, 1960), 0.101715684, -128), (4, 1960), per_channel=False)
    (tmp_path / "model.tflite").write_bytes(net.file())
    soundfile.write(tmp_path / "clip.wav", np.stack([pcm, pcm], axis=1) / 32768, 16000, "PCM_24")
    given = ["run", tmp_path / "model.tflite", "--audio", "micro_speech", "--data", tmp_path / "clip.wav"]
    done = command(*given, "-o", tmp_path / "out.npz")
    assert "mixed down to one channel" in done.err and "converted to 16 bits" in done.err
    with np.load(tmp_path / "out.npz") as written:
        np.testing.assert_array_equal(written["in0"].ravel(), wanted.ravel())
        np.testing.assert_array_equal(written["out0"], tflm(net.file(), [written["in0"]])[0])


def test_a_sound_of_another_rate_is_resampled(tmp_path):
    soundfile.write(tmp_path / "44100.wav", 0.5 * np.sin(2 * np.pi * 1000 * np.arange(44100) / 44100), 44100)
    keys = (
        "convention = 'tf.signal'\nfeatures = 'spectrogram'\nsample_rate = 16000\nframe_length = 64\nhop_length = 999"
    )
    (got,) = mcucc.audio_features(recipe(tmp_path, keys), tmp_path / "44100.wav")
    # 1 kHz is bin 4, and a Hann window of 64 samples has a sum of 32.
    np.testing.assert_allclose(got[1:, 3:6], np.tile([4, 8, 4], (len(got) - 1, 1)), rtol=0.01)


def test_a_shape_that_does_not_match_is_refused_with_both():
    with pytest.raises(mcucc.UsageError, match=r"\[49,10\].*float32\[1,49,13\]"):
        mcucc.build(passing_through("float32", (1, 49, 13)).file(), audio="mlperf_kws")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("sample_rate = 16000", "needs the key convention"),
        ("preset = 'mlperf_kws'\nhop_lenght = 3", "Did you mean hop_length"),
        ("preset = 'mlperf_kws'\nn_mels = 8\nbands = 8", "mean the same"),
        ("preset = 'mlperf_kws'\nbands = '8'", "must be a whole number"),
        ("preset = 'mlperf_kws'\nhigh_hz = 9000", "within 0 to 8000 Hz"),
        ("preset = 'micro_speech'\nfft_length = 480", "power of 2"),
        ("convention = 'librosa'", "lacks sample_rate"),
        ("convention = librosa", "cannot read"),
    ],
)
def test_a_wrong_file_is_explained(tmp_path, text, words):
    with pytest.raises(mcucc.UsageError, match=re.escape(words)):
        mcucc.audio_features(recipe(tmp_path, text), np.zeros(16000, np.int16))
