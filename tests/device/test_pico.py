"""The Pico's UF2 in rp2040js, from its second-stage loader on."""

import json

import pytest
from elftools.elf.elffile import ELFFile

import mcucc
from device.stand_ins import pico


@pytest.mark.parametrize(("line", "toolchain"), [("usb", "gcc"), ("uart", "zig")])
def test_verify_and_profile(command, model, tmp_path, line, toolchain):
    with pico(model, tmp_path, line, toolchain=toolchain) as port:
        where = ["--board", "pico", "--port", port, "--timeout", 60]
        verified, profiled = (
            command("verify", model, *where, "--frames", 2),
            command("profile", model, *where, "--json"),
        )
    assert (verified.status, profiled.status) == (0, 0), verified.err + profiled.err
    result = json.loads(profiled.out)
    assert result["clock_hz"] == 125_000_000 and result["total"] > result["macs"]

    # A debugger loads the ELF file, so that needs the loader's CRC too.
    with (tmp_path / "firmware/model.elf").open("rb") as file:
        loader = ELFFile(file).get_section_by_name(".boot2").data()
    assert loader == (tmp_path / "firmware/model.bin").read_bytes()[:256]


def test_flash_copies_the_uf2(command, model, tmp_path):
    (tmp_path / "INFO_UF2.TXT").write_text("Model: Raspberry Pi RP2\n")
    done = command("flash", model, "--board", "pico", "--via", "drive", "--probe", tmp_path)
    assert done.status == 0, done.err
    assert (tmp_path / "firmware.uf2").read_bytes() == mcucc.build(model, board="pico").firmware.uf2
