import json
import os
import re
import sys

import pytest

import mcucc
from mcucc.driver.output import MANIFEST
from mcucc.util.sizes import parse_size
from support.models import dense, streamed
from support.programs import DIGITS, call


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_defaults(command, tmp_path):
    done = command("build", DIGITS, "--cpu", "cortex-m4")
    files = contents(tmp_path / "build")
    assert done.status == 0 and {"src/model.h", "src/model.c", "CMakeLists.txt"} <= files.keys()
    assert set(json.loads(files[MANIFEST])["files"]) == files.keys() - {MANIFEST}
    arena = int(re.search(rb"MODEL_ARENA_SIZE (\d+)", files["src/model.h"])[1])
    assert f"arena {arena:,}" in done.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "--board NAME or --cpu CPU"),
        ("--cpu host --board stm32", "not both"),
        ("--cpu cortex-m4f", "Did you mean cortex-m4?"),
        ("--cpu host --optimize size", "speed, ram, flash"),
        ("--cpu host --package ardiuno", "Did you mean arduino?"),
        ("--cpu host --name my-model", "no C identifier"),
        ("--cpu host --name 2nd", "no C identifier"),
        ("--cpu host --name int", "no C identifier"),
        (f"--cpu host --name {'n' * 300}", "at most 100"),
        ("--cpu host --optimize=", "speed, ram, flash"),
        ("--cpu host --name stdint", "<stdint.h>"),
        ("--cpu host --name Math", "<math.h>"),
        ("--cpu host --max-ram lots", "no size"),
        ("--cpu host --max-flash=-1", "no size"),
        ('--cpu host --weights-section a")', "no section name"),
        ("--cpu host --labels absent.txt", "absent.txt"),
        ("--cpu host --input-shape pixels", "like audio=1,49,10"),
        ("--cpu host --signature other", "serving_default"),
        ("--cpu host --frobnicate", "--frobnicate"),
    ],
)
def test_wrong_usage(command, tmp_path, arguments, message):
    done = command("build", DIGITS, *arguments.split())
    assert (done.status, done.out) == (2, "") and message in done.err and not contents(tmp_path)


def test_choices_in_any_letter_case(command, tmp_path):
    command("build", DIGITS, "--cpu", "cortex-m0plus", "--optimize", "ram", "--package", "zephyr")
    done = command("build", DIGITS, "--cpu", "Cortex-M0+", "--optimize", "RAM", "--package", "Zephyr", "-o", "typed")
    assert done.status == 0 and contents(tmp_path / "typed") == contents(tmp_path / "build")


@pytest.mark.parametrize(
    ("run", "target"),
    [("verify", "--cpu HOST"), ("profile --qemu", "--board stm32")],
)
def test_a_command_that_runs_a_model_can_keep_its_build(command, tmp_path, run, target):
    options = [DIGITS, *target.split(), "--max-ram", "24k", "--name", "board"]
    assert command(*run.split(), *options, "-o", "kept").status == 0
    assert command("inspect", *options, "-o", "unused").status == 0 and os.listdir() == ["kept"]
    command("build", *options)
    assert contents(tmp_path / "kept") == contents(tmp_path / "build")


@pytest.mark.parametrize("file", ["build", "build/src"])
def test_a_file_where_a_folder_should_be(command, tmp_path, file):
    (tmp_path / file).parent.mkdir(exist_ok=True)
    (tmp_path / file).write_text("mine")
    done = command("build", DIGITS, "--cpu", "host")
    assert done.status == 1 and f"{file} is in the way" in done.err and contents(tmp_path) == {file: b"mine"}


def test_a_missing_compiler(command, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", "")
    assert command("build", DIGITS, "--board", "stm32", "--toolchain", "gcc").status == 3
    assert not contents(tmp_path)
    assert command("build", DIGITS, "--cpu", "cortex-m4").status == 0


@pytest.mark.parametrize("text", ["24576", "24k", "24K", "24KB", "24 kB", "24KiB", "0x6000", "24,576", "0.0234375M"])
def test_sizes_as_people_type_them(text):
    assert parse_size("--max-ram", text) == 24576


def test_max_flash_counts_constants(command, tmp_path):
    needed = mcucc.build(DIGITS).weight_bytes
    over = command("build", DIGITS, "--cpu", "host", "--max-flash", needed - 1)
    assert over.status == 1 and not contents(tmp_path)
    assert (
        f"need {needed:,} bytes" in over.err and f"allows {needed - 1:,}" in over.err and "Only constants" in over.err
    )
    assert over.err.splitlines()[1].endswith("CONV_2D #2")  # 32 filters of 2 x 2 x 16 and their scales are the most
    within = command("build", DIGITS, "--cpu", "host", "--max-flash", needed)
    assert within.status == 0 and "constants only" in within.out
    tested = command("build", DIGITS, "--cpu", "host", "--max-flash", needed, "--self-test")
    assert f"need {needed + 64 + 10:,} bytes" in tested.err


def test_max_flash_counts_a_boards_whole_firmware(command, tmp_path):
    build = mcucc.build(DIGITS, board="stm32", weights_section=".external")
    image = build.files["firmware/model.bin"]
    assert mcucc.load(DIGITS).graphs[0].nodes[1].inputs[1].nbytes < build.weight_bytes < len(image)
    over = command("build", DIGITS, "--board", "stm32", "--weights-section", ".external", "--max-flash", len(image) - 1)
    assert over.status == 1 and f"needs {len(image):,} bytes" in over.err and "code, with the harness" in over.err
    assert not contents(tmp_path)


def test_weights_in_a_section_reach_the_firmware(command):
    assert command("verify", DIGITS, "--board", "stm32", "--qemu", "--weights-section", "qspi").status == 0


@pytest.mark.parametrize("more", [[], ["--stepwise"]])
def test_max_ram_names_the_least_that_would_do(command, tmp_path, more):
    (tmp_path / "net.tflite").write_bytes(streamed().file())
    build = ["build", "net.tflite", "--cpu", "cortex-m4", *more, "--max-ram"]
    over = command(*build, "100")
    least = int(re.search(r"at least ([\d,]+) bytes of RAM, and may have 100", over.err)[1].replace(",", ""))
    assert over.status == 1 and "CONV_2D" in over.err and "largest buffers" in over.err
    assert command(*build, least - 1).status == 1
    assert command(*build, least).status == 0


def test_a_rebuild_removes_its_own_files_and_no_others(command, tmp_path):
    command("build", DIGITS, "--cpu", "host", "--name", "old", "--package", "zephyr")
    (tmp_path / "build/src/mine.c").write_text("mine")
    command("build", DIGITS, "--cpu", "host")
    command("build", DIGITS, "--cpu", "host", "-o", "fresh")
    assert contents(tmp_path / "build") == contents(tmp_path / "fresh") | {"src/mine.c": b"mine"}
    assert not (tmp_path / "build/zephyr").exists()


def test_a_file_that_stays_the_same_keeps_its_date(command, tmp_path):
    command("build", DIGITS, "--cpu", "host")
    os.utime(source := tmp_path / "build/src/model.c", (1, 1))
    command("build", DIGITS, "--cpu", "host")
    assert source.stat().st_mtime == 1


def test_a_users_file_is_never_replaced(command, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text("mine")
    done = command("build", DIGITS, "--cpu", "host", "-o", ".")
    assert done.status == 1 and "CMakeLists.txt" in done.err and contents(tmp_path) == {"CMakeLists.txt": b"mine"}


def test_a_refusal_leaves_the_earlier_build(command, tmp_path):
    command("build", DIGITS, "--cpu", "host")
    before = contents(tmp_path / "build")
    (tmp_path / "cut.tflite").write_bytes(dense().file()[:200])
    done = command("build", "cut.tflite", "--cpu", "host")
    assert (done.status, done.out) == (1, "") and contents(tmp_path / "build") == before


def test_the_same_bytes_twice_and_no_interpreter(tmp_path):
    """In processes of their own, so that hashes, addresses and imports are too."""
    (tmp_path / "net.tflite").write_bytes(streamed().file())
    for seed in "12":
        options = ["--board", "stm32", "--optimize", "ram", "--package", "cmsis-pack", "-o", seed]
        start = [sys.executable, "-X", "importtime", "-c", "from mcucc.cli import main; main()"]
        imports = call(tmp_path, *start, "build", "net.tflite", *options, env=os.environ | {"PYTHONHASHSEED": seed})
        assert "numpy" in imports and not re.search(r"\| +(tensorflow|tflite|ai_edge_litert)", imports)
    assert contents(tmp_path / "1") == contents(tmp_path / "2")
