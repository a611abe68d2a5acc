"""What users stored with mcucc 0.1.0 still works: its board files, data files, output folders and firmware.

release_0.1.0/firmware.bin is what that release built from the model and nucleo-f446re.toml beside it.
It also wrote the manifest there, and read each of the frames files.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import mcucc
from device.models import small_network
from device.wires import emulated_board
from mcucc.targets import load_board

STORED = Path(__file__).with_name("release_0.1.0")


@pytest.mark.parametrize(
    ("name", "cpu", "clock_mhz", "ram_bytes", "tx", "drive_format"),
    [
        ("nucleo-f446re", "cortex-m4", 180, 128 << 10, "PA2", "bin"),
        ("black-pill", "cortex-m4", 96, 128 << 10, "PA9", "bin"),
        ("microbit", "cortex-m0", 16, 16 << 10, "P0.24", "hex"),
        ("mps2-an505", "cortex-m33", 20, 4 << 20, None, "hex"),
    ],
)
def test_board_files(name, cpu, clock_mhz, ram_bytes, tx, drive_format):
    board = load_board(STORED / f"{name}.toml")
    assert (board.cpu, board.clock_mhz, board.ram_bytes) == (cpu, clock_mhz, ram_bytes)
    assert (board.uart.tx and board.uart.tx.name, board.programming.drive_format) == (tx, drive_format)


@pytest.mark.parametrize("suffix", ["npz", "npy", "bin", "csv"])
def test_data_files(suffix):
    with np.load(STORED / "frames.npz") as recorded:
        (output,) = mcucc.run(STORED / "model.tflite", STORED / f"frames.{suffix}").stored
        np.testing.assert_array_equal(output, recorded["out0"])


def test_a_rebuild_replaces_the_files_of_its_output_folder(tmp_path):
    manifest = Path(shutil.copy(STORED / "mcucc-manifest.json", tmp_path))
    for name in (*json.loads(manifest.read_text())["files"], "src/mine.c"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("earlier")
    build = mcucc.build(STORED / "model.tflite", tmp_path, cpu="cortex-m4")
    found = {path.relative_to(tmp_path).as_posix(): path for path in tmp_path.rglob("*") if path.is_file()}
    assert found.keys() == {*build.files, manifest.name, "src/mine.c"}
    assert [name for name, path in found.items() if path.read_text() == "earlier"] == ["src/mine.c"]


@pytest.fixture(scope="module")
def on_the_board():
    with emulated_board(load_board("stm32"), (STORED / "firmware.bin").read_bytes()) as port:
        yield "--board", STORED / "nucleo-f446re.toml", "--port", port, "--timeout", 60


@pytest.mark.parametrize(("name", "words"), [("verify", "bit for bit"), ("profile", "(DEPTHWISE_CONV_2D)")])
def test_flashed_firmware(command, on_the_board, name, words):
    done = command(name, STORED / "model.tflite", *on_the_board)
    assert done.status == 0 and words in done.out, done.err


@pytest.mark.parametrize("other", [small_network(seed=4), small_network(size=10)], ids=["weights", "size"])
def test_flashed_firmware_of_another_model(command, on_the_board, tmp_path, other):
    (tmp_path / "other.tflite").write_bytes(other.file())
    done = command("verify", tmp_path / "other.tflite", *on_the_board)
    assert done.status == 3 and "holds another model" in done.err, done.err


def test_only_the_model_and_its_plan_identify_a_build():
    def fingerprint(net, **options):
        return mcucc.build(net.file(), **{"cpu": "cortex-m4", **options}).code.fingerprint

    plain = fingerprint(small_network(size=24))
    assert plain == fingerprint(small_network(size=24), name="net", package="arduino", weights_section=".qspi")
    assert plain != fingerprint(small_network(size=24), optimize="ram")
    assert plain != fingerprint(small_network(size=24), cpu="cortex-m3")
    assert plain != fingerprint(small_network(size=24, seed=4))
