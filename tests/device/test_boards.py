"""Board files, and firmware for each board."""

import json
import re
import shutil
from pathlib import Path

import pytest

import mcucc
from device.models import small_network
from mcucc.driver.options import Options
from mcucc.targets import BOARDS_FOLDER, builtin_boards, load_board
from mcucc.targets.board import HARNESS_STACK_BYTES, HARNESS_STATIC_BYTES

IN_QEMU = ["stm32", "microbit", "mps2-an385", "mps2-an386", "mps2-an500", "mps2-an505", "mps3-an547"]
IN_QEMU += ["riscv-virt"]


def test_listing(command):
    listed = {board["name"]: board for board in json.loads(command("boards", "--json").out)}
    assert len(listed) == len(builtin_boards()) and all(listed[name]["qemu"] for name in IN_QEMU)
    wanted = {"cpu": "cortex-m0plus", "flash_bytes": 512 << 10, "ram_bytes": 144 << 10, "qemu": False}
    assert listed["nucleo-g0b1re"].items() >= wanted.items()
    assert re.search(r"^microbit +cortex-m0 +256K +16K +16 +yes", command("boards").out, re.MULTILINE)


@pytest.mark.parametrize("board", IN_QEMU)
def test_verifies_in_qemu(command, model, board):
    done = command("verify", model, "--board", board, "--qemu", "--frames", 2)
    assert done.status == 0 and "2 frames match TensorFlow Lite Micro bit for bit" in done.out, done.err


@pytest.mark.parametrize("toolchain", ["gcc", "zig"])
@pytest.mark.parametrize("board", ["stm32", "microbit", "riscv-virt"])
def test_float_model(command, tmp_path, board, toolchain):
    net = small_network(dtype="float32")
    net.add("TANH", net.nodes[-1].output)
    (model := tmp_path / "float.tflite").write_bytes(net.file())
    done = command("verify", model, "--board", board, "--qemu", "--toolchain", toolchain, "--frames", 1, "--json")
    assert done.status == 0 and toolchain in json.loads(done.out)["compiler"], done.err


@pytest.mark.parametrize("board", ["nrf52840-dk", "microbit-v2", "pico"])
def test_builds(model, board):
    """The boards that no other test runs."""
    build = mcucc.build(model, board=board)
    board = build.firmware.board
    assert build.firmware.ram_bytes <= build.program.ram_bytes + board.ram_bytes - board.model_ram_bytes


def test_build_writes_firmware(command, model, tmp_path):
    done = command("build", model, "--board", "STM32", "--name", "net", "-o", tmp_path)
    files = {path.name: path.read_bytes() for path in (tmp_path / "firmware").iterdir()}
    assert sorted(files) == ["net.bin", "net.elf", "net.hex"] and (tmp_path / "src/net.h").exists()
    assert f"{len(files['net.bin']):,} of stm32's 524,288 bytes" in done.out and "131,072 bytes" in done.out
    assert files["net.hex"].startswith(b":020000040800")
    again = mcucc.build(model, board="stm32", name="net").firmware
    assert (again.elf, again.bin) == (files["net.elf"], files["net.bin"])


@pytest.mark.parametrize("name", ["harness", "board", "frame", "config", "arena"])
def test_names_that_the_harness_uses_too(stateful_model, name):
    assert mcucc.build(stateful_model, board="microbit", name=name).firmware.bin


@pytest.mark.parametrize(("key", "size", "figure"), [("flash", "4K", "4,096"), ("ram", "1600", "1,600")])
def test_refuses_what_does_not_fit(command, model, tmp_path, key, size, figure):
    (board := tmp_path / "tiny.toml").write_text(f'extends = "stm32"\n{key}.size = "{size}"\n')
    done = command("build", model, "--board", board, "-o", tmp_path / "out")
    assert done.status == 1 and "does not fit tiny" in done.err and figure in done.err, done.err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("cpu", "fpu"), [("m4", "none"), ("m7", "single"), ("m33", "none"), ("m85", "double")])
def test_cores_that_no_built_in_board_has(model, tmp_path, cpu, fpu):
    (tmp_path / "core.toml").write_text(f'extends = "mps2-an385"\ncpu = "cortex-{cpu}"\nfpu = "{fpu}"\n')
    assert mcucc.build(model, board=tmp_path / "core.toml").firmware.bin


@pytest.mark.parametrize(("board", "toolchain"), [("stm32", "zig"), ("microbit", "gcc")])
def test_the_harness_leaves_what_it_says(command, model, tmp_path, sabotage, board, toolchain):
    """With no byte to spare, and a difference to trace, since that takes the most stack."""
    size = mcucc.build(model, cpu=load_board(board).cpu).ram_bytes + HARNESS_STATIC_BYTES + HARNESS_STACK_BYTES
    (tmp_path / "full.toml").write_text(f'extends = "{board}"\nram.size = {size}\n')
    sabotage("if (layer == 3) *(uint8_t *)output ^= 1;")
    done = command("verify", model, "--board", tmp_path / "full.toml", "--qemu", "--toolchain", toolchain)
    assert done.status == 1 and "is that of operator 3 (FULLY_CONNECTED)" in done.err, done.err


def test_other_options_of_a_build(command, model):
    options = ["--optimize", "flash", "--weights-section", ".weights", "--stepwise", "--name", "net"]
    done = command("verify", model, "--board", "stm32", "--qemu", "--frames", 1, "--json", *options)
    assert done.status == 0 and "-Os" in json.loads(done.out)["flags"], done.err


@pytest.mark.parametrize(
    ("parent", "family", "keys"),
    [("stm32", "stm32f4.c", ""), ("microbit", "nrf51.c", "chip.has_counter = true"), ("stm32", "stm32f4.toml", "")],
)
def test_a_copy_of_a_built_in_family(command, model, tmp_path, parent, family, keys):
    for file in (BOARDS_FOLDER / "families").glob(f"{Path(family).stem}.*"):
        shutil.copy(file, tmp_path)
    (tmp_path / "mine.toml").write_text(f'extends = "{parent}"\nfamily = "{family}"\n{keys}\n')
    assert load_board(tmp_path / "mine.toml").support.sources[0].parent == tmp_path
    done = command("verify", model, "--board", tmp_path / "mine.toml", "--qemu", "--frames", 1)
    assert done.status == 0, done.err


def test_board_support_that_only_polls(command, model, tmp_path):
    """It asks for no interrupt, so the harness must not sleep."""
    text = (BOARDS_FOLDER / "families/cmsdk.c").read_text()
    (tmp_path / "chip.c").write_text(text.replace(" | RX_INTERRUPT;", ";"))
    assert (tmp_path / "chip.c").read_text() != text
    (tmp_path / "mine.toml").write_text('extends = "mps2-an385"\nfamily = "chip.c"\n')
    done = command("verify", model, "--board", tmp_path / "mine.toml", "--qemu", "--frames", 1, "--timeout", 20)
    assert done.status == 0, done.err


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("stm32h7", "The stm32h7 family has nucleo-h743zi2."),
        ("STM32F407", "The stm32f4 family has nucleo-f401re, "),
        ("xiao", "Did you mean xiao-nrf52840?"),
        ("ESP32", "Did you mean esp32-c3 or esp32-s3?"),
        ("stm32g4", "`mcucc boards`"),
        ("nucleo-f103rb", "`mcucc boards`"),
    ],
)
def test_another_chip_is_not_suggested(command, model, name, advice):
    assert f"There is no board {name!r}. {advice}" in command("build", model, "--board", name).err


OWN_SCRIPT = """
MEMORY { ROM : ORIGIN = 0, LENGTH = 256K  RAM : ORIGIN = 0x20008000, LENGTH = 32K }
SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text* .rodata*) } > ROM
    .serial_number 0x20000 : { KEEP(*(.serial_number)) } > ROM
    .bss (NOLOAD) : { bss_start = .; *(.bss*) . = ALIGN(8); bss_end = .; } > RAM
    .data : { data_start = .; *(.data*) . = ALIGN(4); data_end = .; } > RAM AT > ROM
    /DISCARD/ : { *(.ARM.exidx*) }
}
data_image = LOADADDR(.data);
stack_top = ORIGIN(RAM);
stack_bottom = stack_top - stack_bytes;
"""


def own_board(folder, source, keys=""):
    (folder / "extra.c").write_text(source)
    (folder / "mine.toml").write_text(f'extends = "mps2-an385"\n[firmware]\nsources = ["extra.c"]\n{keys}')
    return folder / "mine.toml"


def test_own_linker_script_sources_and_uf2(command, model, tmp_path):
    (tmp_path / "own.ld").write_text(OWN_SCRIPT)
    source = '__attribute__((section(".serial_number"), used)) const char number[] = "SN 42";'
    board = own_board(tmp_path, source, 'linker_script = "own.ld"\nuf2_family = 0x1234')
    done = command("verify", model, "--board", board, "--qemu", "--frames", 1, "-o", tmp_path / "out")
    assert done.status == 0, done.err
    image, uf2 = ((tmp_path / f"out/firmware/model.{suffix}").read_bytes() for suffix in ("bin", "uf2"))
    assert image[0x20000:0x20005] == b"SN 42" and uf2[28:32] == (0x1234).to_bytes(4, "little")
    assert b"".join(uf2[at + 32 : at + 288] for at in range(0, len(uf2), 512)).startswith(image)

    (tmp_path / "own.ld").write_text(
        OWN_SCRIPT.replace("0x20000 :", "0x60000000 :").replace(")) } > ROM\n    .b", ")) }\n    .b")
    )
    done = command("build", model, "--board", board, "-o", tmp_path / "out")
    assert done.status == 2 and "loads .serial_number at 0x60000000" in done.err, done.err


def test_a_boot2_section_comes_first(model, tmp_path):
    board = own_board(tmp_path, '__attribute__((section(".boot2"), used)) const char loader[] = "first";')
    image = mcucc.build(model, board=board).firmware.bin
    assert image.startswith(b"first") and image[256:260][3] == 0x20  # the vector table starts with the stack's top


def test_tune_takes_the_clock_and_the_flash(model):
    target = mcucc.build(model, cpu="cortex-m0plus", tune="pico").options.target
    assert (target.clock_mhz, target.flash.wait_cycles, target.flash.shared_cache_bytes) == (125, 56, 16 << 10)
    flash = Options(board="nucleo-f446re").target.flash
    assert (flash.wait_cycles, flash.prefetched_wait_cycles, flash.line_bytes, flash.data_cache_bytes) == (
        5,
        2,
        16,
        128,
    )


def test_own_board_with_own_start_up_code(command, model, tmp_path):
    (tmp_path / "chip.c").write_text((BOARDS_FOLDER / "families/cmsdk.c").read_text())
    (tmp_path / "base.toml").write_text('format = 1\nextends = "MPS2-AN385"\nfamily = "chip.c"\n')
    text = 'extends = "base.toml"\r\n[ram]\r\nsize = "64 kB"\r\n'
    (tmp_path / "my board.toml").write_text(text, encoding="utf-8-sig", newline="")
    assert load_board(tmp_path / "my board.toml").ram_bytes == 65536
    done = command("verify", model, "--board", tmp_path / "my board.toml", "--qemu", "--frames", 1)
    assert done.status == 0 and "my board in QEMU" in done.out, done.err


def test_every_built_in_file_is_sound():
    assert [load_board(name).name for name in builtin_boards()] == builtin_boards()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('extends = "stm32"\nclock = 100', "'clock' is no key of a board file. Did you mean clock_mhz?"),
        ('extends = "stm32"\nclock_mhz = 500', "`clock_mhz` is 500. It must be a whole number from 48 to 180"),
        ('extends = "stm32"\nuart.tx = "A2"', "`uart.tx` is 'A2'. It must be a pin"),
        ('extends = "stm32"\nram.size = "lots"', "`ram.size` is 'lots'"),
        ('extends = "stm32"\nram.size = 0', "`ram.size` is 0"),
        ('extends = "microbit"\nfpu = "single"', "`fpu` is 'single'. It must be one of none"),
        ('extends = "stm23"', "`extends`: There is no board 'stm23'. Did you mean stm32?"),
        ('extends = "mine.toml"', "circle"),
        ('family = "cmsdk"', "`cpu` is missing"),
        ('extends = "stm32"\nfamily = "none.c"', "`family`"),
        ("format = 2", "Upgrade mcucc"),
        ("cpu = cortex-m4", "line 1"),
    ],
)
def test_a_mistake_names_the_key(command, model, tmp_path, text, words):
    (tmp_path / "mine.toml").write_text(text + "\n")
    done = command("build", model, "--board", tmp_path / "mine.toml", "-o", tmp_path / "out")
    assert done.status == 2 and words in done.err, done.err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("build --board nucleo-f446", "Did you mean nucleo-f446re?"),
        ("build --board stm32 --cpu cortex-m4", "not both"),
        ("build --board stm32 --toolchain iar", "gcc, zig"),
        ("verify", "--board NAME"),
        ("verify --cpu cortex-m4", "--cpu host"),
        ("verify --cpu host --qemu", "needs --board"),
        ("verify --board stm32 --qemu --port x", "either --qemu or --port"),
        ("verify --board stm32 --qemu --flash", "does not go with --qemu"),
        ("verify --board nucleo-g0b1re --qemu", "QEMU has no machine"),
        ("verify --cpu host --frames 99999999999", "limit"),
        ("profile --cpu host", "--board NAME"),
        ("flash --cpu cortex-m4", "--board NAME"),
        ("flash --board stm32 --via jlink", "pyocd, openocd"),
    ],
)
def test_wrong_usage(command, model, arguments, words):
    done = command(*arguments.split(), model)
    assert done.status == 2 and words in done.err, done.err
