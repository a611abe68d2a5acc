"""Runs the manual's snippets, by the rules of docs/internals/testing.md, and follows its links."""

import contextlib
import re
import shlex
import shutil
import textwrap

import pytest
import typer

from mcucc.cli.app import app
from support import Net
from support.models import stateful
from support.onnx_models import OnnxNet
from support.programs import CXX_WARNINGS, DIGITS, EXAMPLE, REPOSITORY, WARNINGS, call

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*/*.md")), *sorted(REPOSITORY.glob("examples/*/*.md"))]
FENCED = re.compile(r"^( *)```(.*)\n((?s:.*?))^\1```$", re.MULTILINE)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(REPOSITORY)))


def with_custom_operator():
    net = Net()
    net.add("Scale", net.input("float32", (4,)), output=net.tensor("float32", (4,)), factor=2.0)
    return net


def audio_front_end():
    net = Net()
    frame = net.add("SignalDelay", net.input("int16", (1, 480)), output=net.tensor("int16", (1, 480)), delay_length=1)
    net.add("QUANTIZE", net.filtered("FULLY_CONNECTED", frame, (40, 480)), output=net.tensor("int8", (1, 40)))
    return net


def word_classifier():
    net = Net()
    net.filtered("FULLY_CONNECTED", net.input("int8", (1, 1960)), (4, 1960))
    return net


def digits_from_pytorch():
    net = OnnxNet()
    image = net.add("Relu", net.add("Conv", net.input(1, 1, 8, 8), net.random(4, 1, 3, 3)))
    return net.file(net.add("Gemm", net.add("Flatten", image), net.random(4 * 6 * 6, 10)))


# Stand-ins for the models that a page names, with the same inputs and outputs.
MODELS = {
    "stream.tflite": stateful,
    "scale.tflite": with_custom_operator,
    "audio_preprocessor_int8.tflite": audio_front_end,
    "micro_speech_quantized.tflite": word_classifier,
}


def check_shell(folder, code):
    call(folder, "bash", "-n", "-c", code)
    commands = typer.main.get_command(app).commands
    for line in re.findall(r"^mcucc .*", code.replace("\\\n", " "), re.MULTILINE):
        _, name, *arguments = shlex.split(line, comments=True)
        commands[name].make_context(name, arguments)


def run_python(folder, code):
    with contextlib.chdir(folder):
        exec(code, {})


def compile_c(folder, code, compiler=("gcc", *WARNINGS), file="snippet.c"):
    (folder / file).write_text(code)
    includes = (f"-I{each}" for name in ("src", "module") for each in folder.rglob(name))
    call(folder, *compiler, *includes, "-c", file)


def run_cmake(folder, code):
    project = folder / "CMakeLists.txt"
    if project.exists():
        project.write_text(project.read_text() + code)
        call(folder, "cmake", "-B", "snippet")
    else:
        (folder / "snippet.cmake").write_text(code)
        call(folder, "cmake", "-P", "snippet.cmake")


CHECK = {"sh": check_shell, "python": lambda _, code: compile(code, "snippet", "exec")}
RUN = {
    # On a line of its own, a command that fails ends the script.
    "sh": lambda folder, code: call(folder, "bash", "-euo", "pipefail", "-c", code.replace(" && ", "\n")),
    "python": run_python,
    "c": compile_c,
    "cpp": lambda folder, code: compile_c(folder, code, ("g++", *CXX_WARNINGS), "snippet.cpp"),
    "cmake": run_cmake,
}


@each_page
def test_snippets(page, tmp_path):
    text = page.read_text()
    assert not re.findall(r"\n\n( {4}.*)", FENCED.sub("", text)), "fence this code, so that it is tested"
    shutil.copytree(REPOSITORY / "examples", tmp_path / "examples")
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True)
    shutil.copy(DIGITS, tmp_path / "model.tflite")
    for name, make in MODELS.items():
        if name in text:
            (tmp_path / name).write_bytes(make().file())
    if "model.onnx" in text:
        (tmp_path / "model.onnx").write_bytes(digits_from_pytorch())

    for _, fence, indented in FENCED.findall(text):
        language, *words = fence.split() or [""]
        settings, code = dict(word.split("=") for word in words), textwrap.dedent(indented)
        assert language in (*RUN, "text", "toml", "yaml", "json"), f"name the language of:\n{code}"
        if "file" in settings:
            (tmp_path / settings["file"]).write_text(code)
        elif "needs" in settings:
            CHECK[language](tmp_path, code)
        elif language in RUN:
            assert not re.search(r"mcucc flash|--port|run-tests|pip install", code), f"say what this needs:\n{code}"
            RUN[language](tmp_path, code)


@each_page
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", FENCED.sub("", page.read_text())):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], path


def test_the_readme_lists_every_page():
    assert not [
        page.name
        for page in REPOSITORY.glob("docs/*/*.md")
        if f"docs/{page.parent.name}/{page.name}" not in PAGES[0].read_text()
    ]


def test_the_reference_lists_every_option_of_a_build():
    reference = (REPOSITORY / "docs/reference/commands.md").read_text()
    commands = typer.main.get_command(app).commands
    assert not [name for name in commands if f"`mcucc {name}" not in reference]
    assert not [each.opts for each in commands["build"].params[1:] if f"`{each.opts[-1]}" not in reference]
