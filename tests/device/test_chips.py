"""Runs each STM32's start-up code against a model of its clock tree, and checks the clock and UART that result.

Addresses and fields are those of ST's device headers. Every oscillator and regulator is ready when it is asked.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pytest
from unicorn import UC_ARCH_ARM, UC_MODE_MCLASS, UC_MODE_THUMB, Uc, arm_const

import mcucc
from mcucc.device.profile import measure
from mcucc.device.session import open_session
from mcucc.util.errors import ToolError
from support import random_frames, tflm

DEMCR = 0xE000EDFC
CYCLE_COUNTER, CYCLES_BETWEEN_READS = 0xE0001004, 3_000_000_000
CACHES = {0xE000ED78: 3, 0xE000ED80: 127 << 13 | 3 << 3}


@dataclass
class Chip:
    rcc: int
    switch: int
    """RCC_CFGR's offset."""
    switch_bits: int
    flash: int
    gpio: int
    uart: int
    ready: dict
    has_old_uart: bool = False

    name, baud = "the model of a chip", None

    def boot(self, firmware):
        board = firmware.board
        self.registers, self.received, self.sent = defaultdict(int), bytearray(), bytearray()
        self.written = set()
        self.cpu = Uc(UC_ARCH_ARM, UC_MODE_THUMB | UC_MODE_MCLASS)
        self.cpu.mem_map(board.flash_origin, board.flash_bytes)
        self.cpu.mem_write(board.flash_origin, firmware.bin)
        self.cpu.mem_map(board.ram_origin, board.ram_bytes)
        if board.second_ram and not board.second_ram.is_inside_first:
            self.cpu.mem_map(board.second_ram.origin, board.second_ram.size)
        for base, size in ((0x10000000, 0x10000000), (0x40000000, 0x20000000), (0xE0000000, 0x100000)):
            self.cpu.mmio_map(base, size, self.load, base, self.store, base)
        stack, start = np.frombuffer(firmware.bin[:8], "<u4").tolist()
        self.cpu.reg_write(arm_const.UC_ARM_REG_SP, stack)
        self.cpu.reg_write(arm_const.UC_ARM_REG_PC, start)

    def load(self, cpu, offset, size, base):
        address, (status, data) = base + offset, (0, 4) if self.has_old_uart else (0x1C, 0x24)
        value = self.registers[address] | self.ready.get(address, 0)
        if address == self.uart + status:
            return 1 << 7 | bool(self.received) << 5
        if address == self.uart + data:
            return self.received.pop(0)
        if address == CYCLE_COUNTER and self.field(DEMCR, 24, 1) and self.field(0xE0001000, 0, 1):
            self.registers[address] = value = (value + CYCLES_BETWEEN_READS) % 2**32
        if address == self.rcc:
            return value | (value & (1 << 24 | 1 << 8)) << 1 | (value & 1 << 8) << 2
        if address == self.rcc + self.switch:
            return value | (value & (1 << self.switch_bits) - 1) << self.switch_bits
        return value

    def store(self, cpu, offset, size, value, base):
        self.registers[base + offset] = value
        self.written.add(base + offset)
        if base + offset == self.uart + (4 if self.has_old_uart else 0x28):
            self.sent.append(value)

    def field(self, address, low, bits):
        return self.registers[address] >> low & (1 << bits) - 1

    def write(self, data):
        self.received += data

    def read(self):
        self.cpu.emu_start(self.cpu.reg_read(arm_const.UC_ARM_REG_PC) | 1, 0, count=20_000)
        data, self.sent = bytes(self.sent), bytearray()
        return data


def bus_divider(code):
    return 2 << code - 4 if code >= 4 else 1


def f4_clocks(chip):
    pll, switch = chip.rcc + 4, chip.rcc + 8
    vco = 16 / chip.field(pll, 0, 6) * chip.field(pll, 6, 9)
    assert chip.field(switch, 0, 2) == 2 and not chip.field(pll, 22, 1)
    assert 192 <= vco <= 432 and 192 <= chip.field(pll, 6, 9) <= 432  # the F401 has the narrowest limits
    cpu = vco / (2 * chip.field(pll, 16, 2) + 2)
    return cpu, cpu / bus_divider(chip.field(switch, 10, 3))


def g0_clocks(chip):
    pll = chip.rcc + 12
    assert chip.field(chip.rcc + 8, 0, 15) == 2 and chip.field(pll, 0, 2) == 2 and chip.field(pll, 28, 1)
    cpu = 16 / (chip.field(pll, 4, 3) + 1) * chip.field(pll, 8, 7) / (chip.field(pll, 29, 3) + 1)
    return cpu, cpu


def l4_clocks(chip):
    pll = chip.rcc + 12
    assert chip.field(chip.rcc + 8, 0, 8) == 3 and chip.field(pll, 0, 2) == 2 and chip.field(pll, 24, 1)
    assert chip.field(chip.rcc + 0x88, 10, 2) == 2 and chip.field(0x40007004, 9, 1)  # LPUART1 on HSI, port G powered
    return 16 / (chip.field(pll, 4, 4) + 1) * chip.field(pll, 8, 7) / (2 * chip.field(pll, 25, 2) + 2), 16 * 256


def h7_clocks(chip):
    dividers = chip.rcc + 0x30
    assert chip.field(chip.rcc + 0x10, 0, 3) == 3 and chip.field(chip.rcc + 0x18, 0, 4) == 8  # the PLL, and AHB / 2
    assert chip.field(0x58024818, 14, 2) == 3 and chip.field(0x5800042C, 0, 1)  # voltage scale 0
    cpu = 64 / chip.field(chip.rcc + 0x28, 4, 6) * (chip.field(dividers, 0, 9) + 1) / (chip.field(dividers, 9, 7) + 1)
    return cpu, cpu / 2 / bus_divider(chip.field(chip.rcc + 0x1C, 4, 3))


F4 = Chip(0x40023800, 8, 2, 0x40023C00, 0x40020000, 0x40004400, {0x40007004: 3 << 16}, has_old_uart=True)
F7 = Chip(0x40023800, 8, 2, 0x40023C00, 0x40020C00, 0x40004800, {0x40007004: 3 << 16, **CACHES})
G0 = Chip(0x40021000, 8, 3, 0x40022000, 0x50000000, 0x40004400, {})
L4 = Chip(0x40021000, 8, 2, 0x40022000, 0x48001800, 0x40008000, {})


def h7(device, package, line):
    identity = {0x5C001000: 0x20036000 | device, 0x58000524: package, 0x1FF1E8C0: int.from_bytes(line)}
    ready = {0x58024804: 1 << 13, 0x58024818: 1 << 13}
    return Chip(0x58024400, 16, 3, 0x52002000, 0x58020C00, 0x40004800, identity | ready | CACHES)


H7 = h7(0x450, 2, b"H743")


@pytest.mark.parametrize(
    ("board", "chip", "clocks", "mhz", "wait_states", "tx", "function"),
    [
        ("nucleo-f401re", F4, f4_clocks, 84, 2, 2, 7),
        ("nucleo-f411re", F4, f4_clocks, 100, 3, 2, 7),
        ("nucleo-f446re", F4, f4_clocks, 180, 5, 2, 7),
        ("nucleo-f767zi", F7, f4_clocks, 216, 7, 8, 7),
        ("nucleo-g0b1re", G0, g0_clocks, 64, 2, 2, 1),
        ("nucleo-l4r5zi", L4, l4_clocks, 120, 5, 7, 8),
        ("nucleo-h743zi2", H7, h7_clocks, 480, 4, 8, 7),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_start_up(model, board, chip, clocks, mhz, wait_states, tx, function):
    build = mcucc.build(model, board=board)
    frames = random_frames(build.program.inputs, 1)
    chip.boot(build.firmware)
    with open_session(chip, build.code, mhz, patience=60) as session:
        assert session.identity.clock_hz == mhz * 1_000_000
        np.testing.assert_array_equal(session.infer([frames[0][0]])[0], tflm(model.read_bytes(), frames)[0][0])
        if chip is not G0:
            assert session.run([frames[0][0]]).ticks == CYCLES_BETWEEN_READS

    if chip in (F7, H7):
        assert chip.field(0xE000ED14, 16, 2) == 3 and chip.registers[0xE000EF60] == 3 << 30 | 127 << 5
    cpu_mhz, uart_mhz = clocks(chip)
    assert cpu_mhz == mhz and chip.field(chip.flash, 0, 3) == wait_states
    assert uart_mhz * 1e6 / chip.registers[chip.uart + (8 if chip.has_old_uart else 12)] == pytest.approx(115200, 0.005)
    for pin in (tx, tx + 1):
        assert chip.field(chip.gpio, 2 * pin, 2) == 2
        assert chip.field(chip.gpio + 0x20 + pin // 8 * 4, pin % 8 * 4, 4) == function


@pytest.fixture(scope="module")
def h7_build(model):
    return mcucc.build(model, board="nucleo-h743zi2")


@pytest.mark.parametrize(
    "chip",
    [h7(0x450, 3, b"H745"), h7(0x450, 2, b"H747"), h7(0x480, 6, b"H7A3"), h7(0x483, 0, b"H725")],
    ids=["H745", "H747", "H7A3-Q", "H725"],
)
def test_an_h7_with_a_switching_regulator_keeps_its_supply(h7_build, chip):
    chip.boot(h7_build.firmware)
    with open_session(chip, h7_build.code, 64, patience=60) as session:
        assert session.identity.clock_hz == 64_000_000
    assert not any(address >> 8 == 0x580248 for address in chip.written)


def test_the_cycle_counter_survives_a_debugger_that_turns_it_off(h7_build, monkeypatch):
    frame = [random_frames(h7_build.program.inputs, 1)[0][0]]
    H7.boot(h7_build.firmware)
    with open_session(H7, h7_build.code, 480, patience=60) as session:
        H7.registers[DEMCR] = 0  # as pyOCD does when it disconnects
        assert session.run(frame).ticks == CYCLES_BETWEEN_READS

        monkeypatch.setitem(globals(), "CYCLES_BETWEEN_READS", 0)  # as with older firmware, which leaves it off
        with pytest.raises(ToolError, match="cycle counter has stopped"):
            measure(session, frame, None)


@pytest.fixture(scope="module")
def nrf52_firmware(model):
    return mcucc.build(model, board="nrf52840-dk").firmware


@pytest.mark.parametrize(
    ("part", "variant", "before", "after"),
    [
        (0x52840, b"AAF0", 0xFFFFFFFF, 0x5A),
        (0x52833, b"AAB0", 0xFFFFFFFF, 0x5A),
        (0x52840, b"AAD0", 0xFFFFFFFF, 0xFFFFFFFF),
        (0x52840, b"\xff" * 4, 0xFFFFFFFF, 0xFFFFFFFF),
        (0x52840, b"AAF0", 0xFFFFFF00, 0xFFFFFF00),
    ],
    ids=["revision 3", "later nRF52833", "revision 2", "unknown revision", "locked on purpose"],
)
def test_an_nrf52_does_not_lock_itself_after_flashing(nrf52_firmware, part, variant, before, after):
    approtect, ready = 0x10001208, {0x4001E400: 1, 0x40000100: 1}
    chip = Chip(0, 0, 0, 0, 0, 0, {0x10000100: part, 0x10000104: int.from_bytes(variant), **ready})
    chip.boot(nrf52_firmware)
    chip.registers[approtect] = before
    chip.read()
    assert chip.registers[approtect] == chip.registers[0x40000558] == after and not chip.registers[0x4001E504]
