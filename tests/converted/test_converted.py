"""Files that the real converters wrote, which the scripts in this folder make."""

import json
from pathlib import Path

import pytest

MODELS = sorted(path for path in Path(__file__).with_name("models").iterdir() if path.suffix != ".npz")


@pytest.mark.parametrize("model", MODELS, ids=lambda path: path.stem)
def test_it_gives_the_results_of_its_framework_or_of_an_interpreter(command, model):
    recorded = model.with_suffix(".npz")
    where = ["--cpu", "host", "--data", recorded] if recorded.exists() else ["--board", "stm32", "--qemu"]
    done = command("verify", model, *where, "--json")
    assert done.status == 0, done.err
    assert json.loads(done.out)["reference"] in (["data"] if recorded.exists() else ["tflm", "litert", "onnxruntime"])
