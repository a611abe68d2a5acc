"""`mcucc ops`, and the page that is made from it."""

import json
from pathlib import Path

from typer.testing import CliRunner

from mcucc.cli.app import app


def ops(*flags):
    result = CliRunner().invoke(app, ["ops", *flags])
    assert result.exit_code == 0
    return result.stdout


def test_the_page_is_current():
    page = Path(__file__).parents[3] / "docs/reference/operators.md"
    assert page.read_text() == ops("--markdown"), "run: mcucc ops --markdown > docs/reference/operators.md"


def test_the_list_has_what_files_can_hold():
    listed = {each["name"]: each for each in json.loads(ops("--json"))}
    assert {"int8", "int16", "float32"} <= set(listed["ADD"]["types"])
    assert listed["TRANSPOSE"]["constant_inputs"] == [1]
    assert "zero point" in listed["ZEROS_LIKE"]["difference"]
    assert listed["SignalRfft"]["custom"] and not listed["ADD"]["custom"]
    assert not {"TABLE", "WHERE"} & set(listed)
    assert [line.split()[0] for line in ops().split("\n\n")[0].splitlines()[1:]] == list(listed)


def test_onnx_operators_are_listed_too():
    listed = {(each["domain"], each["name"]) for each in json.loads(ops("--onnx", "--json"))}
    assert {("ai.onnx", "Conv"), ("ai.onnx", "Attention"), ("ai.onnx.ml", "ZipMap")} <= listed
    assert ops().endswith(ops("--onnx"))
    page = Path(__file__).parents[3] / "docs/reference/onnx.md"
    assert page.read_text().endswith(ops("--onnx", "--markdown")), "end it with: mcucc ops --onnx --markdown"
