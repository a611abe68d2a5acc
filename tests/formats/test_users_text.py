"""Text from a model stays text in C, CMake, HTML and the terminal, and paths may have spaces."""

import json
import os
import subprocess
from html.parser import HTMLParser
from typing import get_args

import numpy as np
import pytest

import mcucc
from mcucc.emit.options import Package
from mcucc.formats import write_tflite
from mcucc.formats.tflite.attachments import append_zip
from mcucc.ir import Model, Signature
from support import Net
from support.programs import WARNINGS

TEXTS = [
    "*/ int injected = 1/0; /*",
    "ends in a backslash\\",
    "trigraphs ??/",
    "??=error ??(",
    "two\n#error lines\r\n",
    '"><script>injected()</script><img src=x onerror=injected()>',
    "[bold red]markup[/] [/unopened] :smile:",
    "Größe 猫 \u202e \u2028",
    "\x1b[2J\x07",
    "${injected} $kernel {{ 1/0 }} %s %n ); message(FATAL_ERROR injected",
    "nul \0 byte",
]
LABELS = [text for text in TEXTS if text.splitlines() == [text] and "\0" not in text]
MAIN = """#include <stdio.h>
#include "model.h"
int main(void) {
    for (int i = 0; i < MODEL_LABEL_COUNT; i++) puts(model_label(i));
}
"""
PROJECT = """cmake_minimum_required(VERSION 3.16)
project(app C)
add_subdirectory("my output")
add_executable(app main.c)
target_link_libraries(app model)
"""


@pytest.fixture
def model(tmp_path):
    """Each text names an input, a constant, an inner tensor, an output and a key of the signature."""
    net = Net()
    for text in TEXTS:
        source, constant = net.input("float32", (2,)), net.constant(np.float32([1, 2]))
        inner = net.add("ADD", source, constant)
        source.name = constant.name = inner.name = net.add("MUL", inner, source).name = text
    graph, keys = net.graph(), {text: index for index, text in enumerate(TEXTS)}
    graph.name = everything = " ".join(TEXTS)
    file = write_tflite(
        Model([graph], [Signature(everything, graph, keys, keys), Signature("[/b]", graph, {}, {})], everything)
    )
    path = tmp_path / "my [red] <b>modèle*.tflite"
    path.write_bytes(append_zip(file, {"labels.txt": "\n".join(LABELS).encode()}))
    return path


def command(*arguments, **environment):
    done = subprocess.run(["mcucc", *arguments], capture_output=True, env=os.environ | {"COLUMNS": "400"} | environment)
    shown = (done.stdout + done.stderr).decode()
    assert "Traceback" not in shown and all(character.isprintable() or character == "\n" for character in shown)
    return done.returncode, shown


def test_in_c_and_cmake(model, tmp_path):
    assert command("build", model, "--cpu", "host", "-o", tmp_path / "my output")[0] == 0
    (tmp_path / "main.c").write_text(MAIN)
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    flags = f"-DCMAKE_C_FLAGS={' '.join(WARNINGS)} -trigraphs"
    for arguments in (["-B", "my build", flags], ["--build", "my build"]):
        subprocess.run(["cmake", *arguments], cwd=tmp_path, check=True, stdout=subprocess.DEVNULL)
    assert subprocess.check_output([tmp_path / "my build/app"]).decode().split("\n")[:-1] == LABELS


@pytest.mark.parametrize("package", get_args(Package))
def test_only_c_has_it_in_a_package(model, package):
    files = mcucc.build(model, cpu="cortex-m4", package=package).files
    holders = {path for path, text in files.items() if isinstance(text, str) and "injected" in text}
    assert holders == {"src/model.h", "src/model.c", "src/model_labels.c"}


def test_in_html(model, tmp_path):
    class Page(HTMLParser):
        def handle_starttag(self, tag, attributes):
            assert tag != "img" and "onerror" not in dict(attributes)

        def handle_data(self, data):
            assert self.cdata_elem is None or "injected" not in data
            texts.append(data)

    texts = []
    assert command("inspect", model, "--html", tmp_path / "my page.html")[0] == 0
    Page().feed((tmp_path / "my page.html").read_text(encoding="utf-8"))
    assert all(any(wanted in text for text in texts) for wanted in (TEXTS[5], "Größe 猫", model.name))


def test_in_the_terminal(model):
    status, shown = command("inspect", model)
    assert status == 0 and all(text in shown for text in (TEXTS[0], TEXTS[6], "Größe 猫"))
    assert command("inspect", model, PYTHONIOENCODING="ascii")[0] == 0
    report = json.loads(subprocess.check_output(["mcucc", "inspect", model, "--json"]))
    assert [each["name"] for each in report["inputs"]] == TEXTS


@pytest.mark.parametrize("arguments", [["build", "--cpu", "host"], ["inspect"]])
def test_in_a_refusal(tmp_path, arguments):
    net = Net()
    for text in TEXTS:
        source = net.input("float32", (1, 2))
        source.name, source.dynamic_axes = text, (1,)
        net.add(text, source, output=net.tensor("float32", (2,)))
    (tmp_path / "m").write_bytes(net.file())
    status, shown = command(*arguments, tmp_path / "m")
    assert status == 1 and TEXTS[6] in shown and "\n#error" not in shown
