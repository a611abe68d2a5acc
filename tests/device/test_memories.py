"""Boards with a second RAM or an external flash. QEMU's MPS2 has memory at all the addresses that these files give."""

import io
import json

import pytest
from elftools.elf.elffile import ELFFile
from intelhex import IntelHex

import mcucc
from mcucc.targets import load_board
from support import Net
from support.models import streamed

SMALL_CHIP = """
extends = "mps2-an386"
flash.size = "40K"
ram.size = "4K"
second_ram = { origin = 0x2100_0000, size = "64K" }
external_flash = { origin = 0x20_0000, size = "1M" }
firmware = { sources = ["memory.c"], starts_memory = true }
"""


def board_file(folder, text):
    (folder / "memory.c").write_text("void board_start_memory(void) {}\n")
    (folder / "chip.toml").write_text(text)
    return folder / "chip.toml"


def large():
    """Its 4 KB input is too large for the first RAM, and its 64 KB dense layer for the internal flash."""
    net = Net(seed=2)
    x = net.filtered("CONV_2D", net.input("int8", (1, 16, 16, 16)), (16, 3, 3, 16))
    net.filtered("FULLY_CONNECTED", x, (16, 4096), per_channel=False)
    return net.file()


def addresses(firmware):
    symbols = ELFFile(io.BytesIO(firmware.elf)).get_section_by_name(".symtab")
    return {symbol.name: symbol["st_value"] for symbol in symbols.iter_symbols()}


def test_a_model_that_needs_all_four_memories(command, tmp_path):
    board, model, out = board_file(tmp_path, SMALL_CHIP), tmp_path / "model.tflite", tmp_path / "out"
    model.write_bytes(large())
    done = command("verify", model, "--board", board, "--qemu", "--frames", 1, "--self-test", "-o", out)
    assert done.status == 0 and "needs both RAMs" in done.err, done.err
    external = (out / "firmware/model.external.bin").read_bytes()
    assert IntelHex(str(out / "firmware/model.hex")).tobinstr(start=0x20_0000) == external

    report = json.loads(command("inspect", model, "--board", board, "--json").out)
    convolution, dense = (layer["weight_bytes"] for layer in report["layers"] if layer["macs"])
    assert not report["reasons"] and 65_536 <= report["external_weight_bytes"] <= dense
    assert report["external_share"] < 0.2 and report["far_share"] < 0.5 and report["far_bytes"] >= 4096

    done = command("flash", model, "--board", board, "--via", "drive")
    assert done.status == 2 and "Only --via openocd" in done.err


def test_a_model_that_fits_inside_uses_no_external_flash(tmp_path):
    board = board_file(tmp_path, SMALL_CHIP.replace('"4K"', '"64K"'))
    build = mcucc.build(streamed().file(), board=board, weights_section=".qspi")
    assert not build.firmware.external and not build.far_bytes and not build.notes


@pytest.mark.parametrize(("old", "complaint"), [('"1M"', "and 1,024 outside"), ('"64K"', "does not fit chip")])
def test_a_further_memory_is_a_budget_too(tmp_path, old, complaint):
    report = mcucc.inspect(large(), board=board_file(tmp_path, SMALL_CHIP.replace(old, '"1K"')))
    assert complaint in report.reasons[0]


@pytest.mark.parametrize(("board", "far_origin"), [("nucleo-h743zi2", 0x2400_0000), ("nucleo-f767zi", 0x2000_0000)])
def test_the_arena_goes_in_the_dtcm(board, far_origin):
    build = mcucc.build(streamed().file(), board=board, fast_ram="1k")
    at = addresses(build.firmware)
    assert 0x2000_0000 <= at["arena"] < 0x2000_2000 and far_origin <= at["far_ram"] < far_origin + (512 << 10)
    assert at["arena"] + build.arena_bytes <= at["far_ram"]


def test_an_inherited_memory_can_be_taken_back(tmp_path):
    assert load_board(board_file(tmp_path, 'extends = "nucleo-h743zi2"\nsecond_ram.size = 0')).second_ram is None


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ('second_ram.size = "1M"', "`second_ram.origin` is missing"),
        ('second_ram = { origin = 0x2000_0040, size = "1M" }', "outside `ram`"),
        ('external_flash = { origin = 64, size = "1M" }', "outside `flash`"),
    ],
)
def test_mistakes_in_a_board_file(tmp_path, line, complaint):
    with pytest.raises(mcucc.UsageError, match=complaint):
        load_board(board_file(tmp_path, f'extends = "mps2-an386"\n{line}'))
