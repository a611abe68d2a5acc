"""What mcucc knows about a board."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

HARNESS_STATIC_BYTES = 960
HARNESS_STACK_BYTES = 512
"""What the harness adds to a model's RAM, on any board and with either toolchain."""


@dataclass(frozen=True)
class Family:
    """Chips that share their start-up code."""

    source: Path
    clocks_mhz: range = range(1, 2000)
    """The speeds that the code can set up."""
    uarts: tuple[str, ...] = ()
    pin_pattern: str | None = None
    needs: tuple[str, ...] = ()
    """The keys of `[uart]` that the code reads."""
    has_counter: bool = False
    """The code counts cycles itself, because the core cannot."""
    has_stm32_bootloader: bool = False


@dataclass(frozen=True)
class Pin:
    port: int
    number: int


@dataclass(frozen=True)
class Uart:
    baud: int
    device: str | None
    address: int | None
    tx: Pin | None
    rx: Pin | None
    pin_function: int | None


@dataclass(frozen=True)
class Qemu:
    machine: str
    serial: int
    """Which of the machine's serial ports the board's UART is."""
    timer_mhz: int
    """The rate of the harness's timer in QEMU, which is not always the board's."""
    options: tuple[str, ...]


@dataclass(frozen=True)
class Board:
    name: str
    description: str
    family: Family
    cpu: str
    fpu: str
    clock_mhz: int
    flash_origin: int
    flash_bytes: int
    ram_origin: int
    ram_bytes: int
    uart: Uart
    qemu: Qemu | None
    pyocd_target: str | None
    openocd_scripts: tuple[str, ...]
    drive_labels: tuple[str, ...]

    @property
    def model_ram_bytes(self) -> int:
        """What the harness leaves for a model's arena, state and stack."""
        return max(0, self.ram_bytes - HARNESS_STATIC_BYTES - HARNESS_STACK_BYTES)

    def as_json(self) -> dict[str, object]:
        keys = ("name", "description", "cpu", "fpu", "clock_mhz", "flash_bytes", "ram_bytes")
        return {key: getattr(self, key) for key in keys} | {"qemu": self.qemu is not None}
