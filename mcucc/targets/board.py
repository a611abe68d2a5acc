"""What mcucc knows about a board. docs/reference/board-files.md describes the keys that these come from."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

DEFAULT_BAUD = 115_200
HARNESS_STATIC_BYTES = 960
HARNESS_STACK_BYTES = 512
"""What the harness adds to a model's RAM, on any board and with either toolchain."""


@dataclass(frozen=True)
class Support:
    """The board support code that mcucc builds firmware with."""

    sources: tuple[Path, ...]
    has_counter: bool
    """The code defines `board_counter`, because the core cannot count cycles."""
    wakes_on_receive: bool
    """The code makes a received byte request an interrupt, so the CPU may sleep while it waits."""
    starts_memory: bool
    """The code defines `board_start_memory`, which makes external memories usable."""
    linker_script: Path | None
    uf2_family: int | None


@dataclass(frozen=True)
class Kit:
    """How the board's maker's tools know it. They build its firmware, from a package that mcucc writes."""

    package: str
    board: str
    """The name that Zephyr, ESP-IDF or the Pico SDK gives the board or its chip, if the package is for one of those."""
    arduino_board: str
    platformio_platform: str
    platformio_board: str

    def board_for(self, package: str | None) -> str:
        """What that package's tools call the board, or nothing if the board file does not say."""
        names = {self.package: self.board, "arduino": self.arduino_board, "platformio": self.platformio_board}
        return names.get(package or "", "")


@dataclass(frozen=True)
class FlashTiming:
    """How long the CPU waits for flash. Waits are in CPU cycles, and all zeros mean memory that never waits."""

    wait_cycles: int = 0
    """For a line that no cache holds."""
    prefetched_wait_cycles: int = 0
    """The same for a line of code that follows the last one fetched."""
    line_bytes: int = 0
    code_cache_bytes: int = 0
    data_cache_bytes: int = 0
    shared_cache_bytes: int = 0
    """A cache for code and data together."""
    cache_ways: int = 0
    """0 if any line can be kept in any place."""


@dataclass(frozen=True)
class Memory:
    origin: int
    size: int


@dataclass(frozen=True)
class SecondRam(Memory):
    is_faster: bool
    """Than the first, as a DTCM is and a PSRAM is not."""
    is_inside_first: bool
    """It is the faster start of the first, and so adds no room."""


@dataclass(frozen=True)
class Pin:
    port: int
    number: int
    name: str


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
class Programming:
    """What each way of flashing needs to know. A way whose values are empty is not tried."""

    pyocd_target: str
    openocd_scripts: tuple[str, ...]
    drive_labels: tuple[str, ...]
    drive_format: str
    bootloader_pins: tuple[str, ...]
    """Where an STM32's ROM bootloader listens, each as `TX/RX`."""
    unlock_command: str
    """It erases a chip whose debug port is locked."""


@dataclass(frozen=True)
class Board:
    name: str
    description: str
    family: str
    support: Support | None
    kit: Kit | None
    """A board has either `support` or `kit`."""
    cpu: str
    fpu: str
    clock_mhz: int
    flash_origin: int
    flash_bytes: int
    flash_timing: FlashTiming
    ram_origin: int
    ram_bytes: int
    reserved_ram_bytes: int
    """What the board's own code takes, such as a kit's USB stack and kernel."""
    uart: Uart
    qemu: Qemu | None
    programming: Programming
    second_ram: SecondRam | None = None
    external_flash: Memory | None = None

    @property
    def added_ram_bytes(self) -> int:
        """What the second RAM adds to `ram_bytes`."""
        return self.second_ram.size if self.second_ram and not self.second_ram.is_inside_first else 0

    @property
    def external_flash_bytes(self) -> int:
        return self.external_flash.size if self.external_flash else 0

    @property
    def model_ram_bytes(self) -> int:
        """What is left for a model's arena, state and stack."""
        return max(0, self.ram_bytes - self.reserved_ram_bytes - HARNESS_STATIC_BYTES - HARNESS_STACK_BYTES)

    def as_json(self) -> dict[str, object]:
        keys: tuple[str, ...] = ("name", "description", "cpu", "fpu", "clock_mhz", "flash_bytes", "ram_bytes")
        keys += ("added_ram_bytes", "external_flash_bytes")
        return {key: getattr(self, key) for key in keys} | {
            "qemu": self.qemu is not None,
            "package": self.kit.package if self.kit else None,
        }
