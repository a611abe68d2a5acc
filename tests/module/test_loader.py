"""The loader, and version 1 of the stored format.

format_1/module.bin is format_1/model.tflite, built with `--cpu cortex-m4 --module 0x40000`. Never make it again: it
stands for the modules that are in the field. On this computer the loader only checks images, and enters none.
"""

import ctypes
import hashlib
import mmap
import struct
import zlib
from ctypes import c_size_t, c_void_p

import numpy as np
import pytest

import mcucc
from module.loaded import HERE, as_module
from support import check
from support.programs import REPOSITORY, WARNINGS, call

MODEL, IMAGE = ((HERE / "format_1" / name).read_bytes() for name in ("model.tflite", "module.bin"))
ADDRESS, SLOT_BYTES = 0x40000, 4096
EMPTY, CUT, DAMAGED, VERSION, CPU, FLOAT, WRONG_ADDRESS, RAM, STACK, ENTRY = range(200, 210)
ARENA_BYTES, _, STATE_BYTES, STACK_BYTES = struct.unpack_from("<4I", IMAGE, 24)
RAM_BYTES = sum(-(-size // 8) * 8 for size in (ARENA_BYTES, STATE_BYTES))


@pytest.fixture(scope="module")
def loader(tmp_path_factory):
    """As on a Cortex-M4 without an FPU, which has a slot at the sample's address."""
    folder = tmp_path_factory.mktemp("loader")
    chip = "-DMCUCC_MODULE_CPU=0xC24u", "-D__ARM_FEATURE_DSP"
    call(
        folder, "gcc", *WARNINGS, *chip, "-O2", "-shared", REPOSITORY / "templates/module/mcucc_module.c", "-o", "l.so"
    )
    libc, size = ctypes.CDLL(None), c_size_t(2 * SLOT_BYTES)
    access, kind = mmap.PROT_READ | mmap.PROT_WRITE, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS
    assert libc.mmap(c_void_p(ADDRESS), size, access, kind, -1, c_size_t(0)) == ADDRESS
    yield ctypes.CDLL(str(folder / "l.so"))
    libc.munmap(c_void_p(ADDRESS), size)


def arguments(image, at=ADDRESS, slot_bytes=SLOT_BYTES, first=(8, RAM_BYTES), second=(0, 0), stack=STACK_BYTES):
    """Writes the image into an erased slot. A block of RAM is its address and its size."""
    ctypes.memmove(at, image.ljust(SLOT_BYTES, b"\xff"), SLOT_BYTES)
    return c_void_p(at), c_size_t(slot_bytes), (c_size_t * 5)(*first, *second, stack)


def with_field(offset, layout, value):
    image = bytearray(IMAGE)
    struct.pack_into(layout, image, offset, value)
    struct.pack_into("<I", image, 4, zlib.crc32(image[8:]))
    return bytes(image)


def test_the_stored_module_runs():
    check(MODEL, **as_module("cortex-m4", IMAGE))


@pytest.mark.parametrize("is_stored", [True, False], ids=["stored", "new"])
def test_the_header_is_as_documented(is_stored):
    image = IMAGE if is_stored else mcucc.build(MODEL, cpu="cortex-m4", module=ADDRESS).module.bin
    start = struct.unpack_from("<4s3IH2BI", image)
    assert start == (b"MCUM", zlib.crc32(image[8:]), len(image), 1, 0xC24, 1, 0, ADDRESS) and image[-4:] == b"MEND"
    arena, far, state, stack, reset, run, *absent = struct.unpack_from("<10I", image, 24)
    assert (far, state, absent) == (0, 24, [0] * 4) and 0 < stack < 1024
    assert all(ADDRESS < entry < ADDRESS + len(image) and entry % 2 for entry in (reset, run))
    assert struct.unpack_from("<4I32s", image, 64) == (1, 1, 0, 0, hashlib.sha256(MODEL).digest())
    graph = mcucc.load(MODEL).graphs[0]
    for at, tensor in zip((112, 164), (*graph.inputs, *graph.outputs), strict=True):
        kind, rank, place, offset, size, scale, zero_point, *shape = struct.unpack_from("<2BH2Ifi8I", image, at)
        assert (kind, rank, place, size, shape) == (9, 2, 0, tensor.size, [*tensor.shape, *[0] * 6])
        assert (scale, zero_point) == (np.float32(tensor.scale), tensor.zero_point) and offset + size <= arena


@pytest.mark.parametrize("erased", [b"\xff", b"\0"])
def test_a_cut_at_every_byte(loader, erased):
    cuts = (IMAGE[:length].ljust(SLOT_BYTES, erased) for length in range(len(IMAGE) + 1))
    assert [loader.mcucc_module_check(*arguments(cut)) for cut in cuts] == [EMPTY] * 4 + [CUT] * (len(IMAGE) - 4) + [0]


def test_damage_to_every_byte(loader):
    for at in range(len(IMAGE)):
        damaged = IMAGE[:at] + bytes([IMAGE[at] ^ 1 << at % 8]) + IMAGE[at + 1 :]
        expected = EMPTY if at < 4 else CUT if 8 <= at < 12 or at >= len(IMAGE) - 4 else DAMAGED
        assert loader.mcucc_module_check(*arguments(damaged)) == expected, at


@pytest.mark.parametrize(
    ("image", "place", "error"),
    [
        (IMAGE, {"slot_bytes": len(IMAGE)}, 0),
        (IMAGE, {"slot_bytes": len(IMAGE) - 1}, CUT),
        (IMAGE, {"slot_bytes": 0}, EMPTY),
        (MODEL, {}, EMPTY),
        (with_field(12, "<I", 2), {}, VERSION),
        (with_field(16, "<H", 0xC27), {}, CPU),
        (with_field(18, "B", 3), {}, CPU),
        (with_field(19, "B", 1), {}, FLOAT),
        (IMAGE, {"at": ADDRESS + SLOT_BYTES}, WRONG_ADDRESS),
        (IMAGE, {"at": ADDRESS + 1}, WRONG_ADDRESS),
        (IMAGE, {"first": (8, RAM_BYTES - 1)}, RAM),
        (IMAGE, {"first": (4, RAM_BYTES)}, RAM),
        (IMAGE, {"first": (8, ARENA_BYTES), "second": (8, STATE_BYTES)}, 0),
        (IMAGE, {"first": (8, ARENA_BYTES - 1), "second": (8, RAM_BYTES)}, RAM),
        (IMAGE, {"second": (8, STATE_BYTES - 1)}, RAM),
        (IMAGE, {"stack": STACK_BYTES - 1}, STACK),
    ],
    ids=lambda value: "image" if isinstance(value, bytes) else None,
)
def test_each_fault_has_its_own_code(loader, image, place, error):
    assert loader.mcucc_module_check(*arguments(image, **place)) == error


@pytest.mark.parametrize(("was_open", "is_open"), [(0, 0), (ADDRESS, 0), (ADDRESS + SLOT_BYTES, ADDRESS + SLOT_BYTES)])
def test_a_refused_slot_is_never_entered(loader, was_open, is_open):
    module = (c_size_t * 8)(was_open)
    assert loader.mcucc_module_open(module, *arguments(IMAGE[:-1])) == CUT and module[0] == is_open
    loader.mcucc_module_close(module)
    loader.mcucc_module_reset(module)
    for function in ("run", "step", "self_test", "push_row"):
        assert getattr(loader, f"mcucc_module_{function}")(module, 0, None) == ENTRY
    assert not loader.mcucc_module_input(module, 0)
