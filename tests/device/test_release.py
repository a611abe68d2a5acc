"""What users stored with mcucc 0.1.0 still works: its board files, and firmware that it flashed.

release_0.1.0/firmware.bin is what that release built from the model and nucleo-f446re.toml beside it.
"""

from pathlib import Path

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
