import json

import numpy as np
import pytest

import mcucc
from support import Net, litert, tflm
from support.float_models import real_outputs, snr_db, tabular, vision
from support.programs import DIGITS


@pytest.fixture
def table(tmp_path):
    file, frames = tabular(160)
    (tmp_path / "float.tflite").write_bytes(file)
    return tmp_path / "float.tflite", frames


def test_uneven_features_glitches_and_gaps(command, table, tmp_path):
    model, frames = table
    samples, unseen = frames[:120].copy(), frames[120:]
    samples[[3, 40, 77]] *= 30
    samples[9, 0, 2] = np.nan
    np.save(tmp_path / "samples.npy", samples)
    done = command("quantize", model, "--data", tmp_path / "samples.npy", "-o", tmp_path / "int8.tflite", "--json")
    assert done.status == 0 and "1 sample (frame 9) holds NaN" in done.err and "stays float" in done.err
    assert "3 samples (frame 3, frame 40, frame 77) have values far beyond the others'. The ranges leave" in done.err

    found, file = json.loads(done.out), (tmp_path / "int8.tflite").read_bytes()
    measured = snr_db(real_outputs(tflm, file, unseen)[0], litert(model.read_bytes(), [unseen])[0])
    assert measured > 32 and found["snr_db"] == pytest.approx(measured, abs=4)
    assert found["after"]["weight_bytes"] == mcucc.inspect(file).weight_bytes < found["before"]["weight_bytes"]

    again = mcucc.quantize(model, samples)
    assert again.tflite == file and again.as_json() == found
    assert f"{again.snr_db:.1f} dB" in str(again) and "float32[1,12]" in str(again)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda frames: frames[:7], [], "at least 8 samples, and has 7"),
        (lambda frames: frames * np.nan, [], "160 samples (frame 0, frame 1, frame 2 and 157 more) hold NaN"),
        (np.zeros_like, [], "All 160 samples are the same"),
        (lambda frames: frames[..., :5], [], "the model needs [1, 12]"),
        (np.array, ["--weights", "int4", "--activations", "int16"], "only one of the two"),
        (np.array, ["--weights", "int2"], "none of int8, int4"),
        (np.array, ["-o", "model.onnx"], "must end in .tflite"),
    ],
)
def test_bad_samples_and_options_are_refused(command, table, tmp_path, change, options, message):
    model, frames = table
    np.save(tmp_path / "samples.npy", change(frames))
    done = command("quantize", model, "--data", tmp_path / "samples.npy", "-o", tmp_path / "int8.tflite", *options)
    assert done.status == 2 and message in done.err and not (tmp_path / "int8.tflite").exists()


def test_inspect_says_what_quantising_would_save(command, tmp_path):
    (tmp_path / "float.tflite").write_bytes(vision()[0])
    report = mcucc.inspect(tmp_path / "float.tflite")
    assert report.quantized.weight_bytes < report.weight_bytes and report.quantized.ram_bytes < report.ram_bytes
    assert (
        f"about {report.quantized.weight_bytes:,} bytes of weights" in command("inspect", tmp_path / "float.tflite").out
    )
    assert mcucc.inspect(DIGITS).quantized is None


def test_the_source_is_never_overwritten(command, table):
    done = command("quantize", table[0], "--data", "samples.npy", "-o", table[0])
    assert done.status == 2 and "is a file that the command reads" in done.err


def test_models_that_cannot_be_quantised_are_refused():
    frames, waves, roots = np.random.default_rng(0).normal(size=(10, 4)), Net(), Net()
    waves.add("SIN", waves.input("float32", (1, 4)))
    roots.filtered("FULLY_CONNECTED", roots.add("SQRT", roots.input("float32", (1, 4))), (2, 4))
    for model, message in [
        (DIGITS, "quantised already"),
        (waves.file(), "has an int8 form"),
        (roots.file(), r"SQRT\) gives NaN"),
    ]:
        with pytest.raises(mcucc.ModelError, match=message):
            mcucc.quantize(model, frames)
