"""Trouble that comes from around a command, and not from the model."""

import ast
import inspect
import os
import shutil
import subprocess
import sys

import pytest

import mcucc
from support.programs import DIGITS

LATIN_1 = os.fsdecode("modèle".encode("latin-1"))
# Sends Ctrl-C as the named module is imported, and then does what the installed script does.
INTERRUPTED_START = """
import signal, sys
module = sys.argv.pop(1)
sys.addaudithook(lambda event, details: event == "import" and details[0] == module and signal.raise_signal(2))
from mcucc.cli import main
main()
"""


def test_file_names_that_are_not_utf8(command, tmp_path):
    model, board = shutil.copy(DIGITS, tmp_path / f"{LATIN_1}.tflite"), tmp_path / f"{LATIN_1}.toml"
    board.write_text('extends = "stm32"\n')
    assert command("inspect", model, "--board", board, "--html", tmp_path / f"{LATIN_1}.html").status == 0
    assert "<h1>mod\N{REPLACEMENT CHARACTER}le.tflite" in (tmp_path / f"{LATIN_1}.html").read_text()
    assert command("build", model, "--board", board, "-o", tmp_path / LATIN_1).status == 0


@pytest.mark.parametrize("arguments", [["inspect", DIGITS], ["boards", "--json"], ["--help"]])
def test_standard_output_on_a_full_disk(arguments):
    with open("/dev/full", "w") as full:
        done = subprocess.run(["mcucc", *arguments], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (1, "mcucc: Cannot write the output: No space left on device.\n")


@pytest.mark.parametrize("module", ["numpy", "typer", "rich.table"])
def test_ctrl_c_during_imports(module):
    done = subprocess.run([sys.executable, "-c", INTERRUPTED_START, module, "inspect", DIGITS], capture_output=True)
    assert (done.returncode, done.stderr.strip()) == (130, b"")


def test_type_checkers_see_the_names_that_are_imported_on_first_use():
    imports = [node for node in ast.walk(ast.parse(inspect.getsource(mcucc))) if isinstance(node, ast.ImportFrom)]
    seen = {alias.name: node.module for node in imports for alias in node.names if alias.asname}
    assert seen == mcucc._MODULES and all(callable(getattr(mcucc, name)) for name in mcucc.__all__)


def test_a_subpackage_does_not_hide_a_function(monkeypatch):
    monkeypatch.setitem(mcucc._MODULES, "verify", "mcucc.cli.verify")
    monkeypatch.delitem(vars(mcucc), "verify", raising=False)
    mcucc.verify = sys  # as an import would
    assert inspect.isfunction(mcucc.verify)
