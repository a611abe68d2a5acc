import dataclasses

import pytest

import mcucc
from support.programs import DIGITS


def test_a_path_bytes_and_a_loaded_model_are_alike():
    loaded = mcucc.load(DIGITS.read_bytes())
    builds = [
        mcucc.build(model, cpu="cortex-m4") for model in (DIGITS, str(DIGITS), DIGITS.read_bytes(), loaded, loaded)
    ]
    assert all(build.files == builds[0].files for build in builds)


def test_only_a_named_folder_is_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    build = mcucc.build(DIGITS, max_ram="24 kB")
    assert build.options.max_ram == 24576 and not list(tmp_path.iterdir())
    build.write("a/b")
    assert (tmp_path / "a/b/src/model.h").read_text() == build.files["src/model.h"]


@pytest.mark.parametrize(
    ("model", "options", "error"),
    [
        (b"not a model", {}, mcucc.ModelError),
        ("absent.tflite", {}, mcucc.ModelError),
        (DIGITS, {"max_flash": 10}, mcucc.BudgetError),
        (DIGITS, {"max_ram": 0}, mcucc.BudgetError),
        (DIGITS, {"max_ram": -1}, mcucc.UsageError),
        (DIGITS, {"cpu": "z80"}, mcucc.UsageError),
        (DIGITS, {"optimise": "ram"}, TypeError),
    ],
)
def test_errors_have_types(model, options, error):
    with pytest.raises(error):
        mcucc.build(model, **options)


def test_every_option_has_a_type_for_callers():
    assert set(mcucc.BuildOptions.__annotations__) == {field.name for field in dataclasses.fields(mcucc.Options)}
