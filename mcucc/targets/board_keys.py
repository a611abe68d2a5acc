"""The keys of a board file, and the Board that they describe."""

from __future__ import annotations

import re

from mcucc.targets.board import (
    DEFAULT_BAUD,
    Board,
    FlashTiming,
    Kit,
    Memory,
    Pin,
    Programming,
    Qemu,
    SecondRam,
    Support,
    Uart,
)
from mcucc.targets.board_values import Values
from mcucc.targets.cpu import CPUS

TABLES = {
    "flash": "origin size wait_cycles prefetched_wait_cycles line_size code_cache data_cache shared_cache cache_ways",
    "ram": "origin size reserved",
    "second_ram": "origin size faster",
    "external_flash": "origin size",
    "uart": "baud device address tx rx pin_function",
    "chip": "sources min_mhz max_mhz mhz_step uarts uart_keys pins has_counter wakes_on_receive",
    "firmware": "sources starts_memory linker_script uf2_family",
    "kit": "package board arduino_board platformio_platform platformio_board",
    "qemu": "machine serial timer_mhz options",
    "programming": "pyocd_target openocd_scripts drive_labels drive_format bootloader_pins unlock_command",
}
KEYS = {
    *("format", "extends", "description", "family", "cpu", "fpu", "clock_mhz"),
    *(f"{table}.{key}" for table, keys in TABLES.items() for key in keys.split()),
}

KIT_PACKAGES = ("arduino", "platformio", "zephyr", "esp-idf", "pico-sdk")
ADDRESSES = range(0, 1 << 32, 4)
MEMORY_ORIGINS = range(0, 1 << 32, 64)
MEGAHERTZ = range(1, 2000)
WAITS = range(10_000)

# By `chip.pins`: an example, and a pattern for the port and the number.
PIN_NAMES = {
    "stm32": ("PA2", r"P([A-K])(1[0-5]|[0-9])"),
    "nrf": ("P0.06", r"P([01])\.(3[01]|[0-2]?[0-9])"),
    "rp2040": ("GP0", r"GP()([12]?[0-9])"),
}


def board_of(values: Values) -> Board:
    kit = _kit(values) if values.text("kit.package", "") else None
    family = values.text("family", "" if kit else None)
    cpu = values.choice("cpu", [name for name, cpu in CPUS.items() if cpu.fpus or kit])
    fpus = list(CPUS[cpu].fpus) or ["none", "single", "double"]
    clock_mhz = values.number("clock_mhz", _clocks(values))
    origin = 0 if kit else None  # a kit's linker script knows the addresses
    return Board(
        name=values.path.stem,
        description=values.text("description", ""),
        family=family,
        support=None if kit else _support(values),
        kit=kit,
        cpu=cpu,
        fpu=values.choice("fpu", fpus, fpus[0]),
        clock_mhz=clock_mhz,
        flash_origin=values.number("flash.origin", MEMORY_ORIGINS, origin),
        flash_bytes=values.size("flash.size"),
        flash_timing=_flash_timing(values),
        ram_origin=values.number("ram.origin", MEMORY_ORIGINS, origin),
        ram_bytes=values.size("ram.size"),
        reserved_ram_bytes=values.size("ram.reserved", 0),
        uart=_uart(values),
        qemu=_qemu(values, clock_mhz) if values.text("qemu.machine", "") and not kit else None,
        programming=_programming(values),
        second_ram=_second_ram(values, origin),
        external_flash=_external_flash(values, origin),
    )


def _further_memory(values: Values, table: str, default_origin: int | None) -> Memory | None:
    """A size of 0 takes back an inherited one."""
    if not any(f"{table}.{key}" in values for key in TABLES[table].split()) or values.raw(f"{table}.size") == 0:
        return None
    return Memory(values.number(f"{table}.origin", MEMORY_ORIGINS, default_origin), values.size(f"{table}.size"))


def _overlaps(values: Values, memory: Memory, table: str) -> bool:
    """A kit's board need not give addresses."""
    origin, size = values.raw(f"{table}.origin"), values.size(f"{table}.size")
    return isinstance(origin, int) and origin - memory.size < memory.origin < origin + size


def _second_ram(values: Values, default_origin: int | None) -> SecondRam | None:
    if not (memory := _further_memory(values, "second_ram", default_origin)):
        return None
    is_faster, is_inside = values.flag("second_ram.faster"), _overlaps(values, memory, "ram")
    if is_inside and not is_faster:
        raise values.mistake("second_ram.origin", "outside `ram`, unless `second_ram.faster` is true")
    return SecondRam(memory.origin, memory.size, is_faster, is_inside)


def _external_flash(values: Values, default_origin: int | None) -> Memory | None:
    memory = _further_memory(values, "external_flash", default_origin)
    if memory and _overlaps(values, memory, "flash"):
        raise values.mistake("external_flash.origin", "outside `flash`")
    return memory


def _clocks(values: Values) -> range:
    """The speeds that the family's code can set up."""
    least = values.number("chip.min_mhz", MEGAHERTZ, MEGAHERTZ[0])
    most = values.number("chip.max_mhz", range(least, MEGAHERTZ.stop), MEGAHERTZ[-1])
    return range(least, most + 1, values.number("chip.mhz_step", MEGAHERTZ, 1))


def _support(values: Values) -> Support:
    return Support(
        sources=values.files("chip.sources") + values.files("firmware.sources"),
        has_counter=values.flag("chip.has_counter"),
        wakes_on_receive=values.flag("chip.wakes_on_receive"),
        starts_memory=values.flag("firmware.starts_memory"),
        linker_script=values.file("firmware.linker_script") if "firmware.linker_script" in values else None,
        uf2_family=values.number("firmware.uf2_family", range(1 << 32), 0) or None,
    )


def _kit(values: Values) -> Kit:
    def name(key: str) -> str:
        """It goes into build files and commands as it stands."""
        if not re.fullmatch(r"(\w[\w:=,./@+-]*)?", text := values.text(f"kit.{key}", "")):
            raise values.mistake(f"kit.{key}", "a name without spaces or quotes")
        return text

    names = map(name, ("board", "arduino_board", "platformio_platform", "platformio_board"))
    return Kit(values.choice("kit.package", KIT_PACKAGES), *names)


def _flash_timing(values: Values) -> FlashTiming:
    wait_cycles = values.number("flash.wait_cycles", WAITS, 0)
    return FlashTiming(
        wait_cycles=wait_cycles,
        prefetched_wait_cycles=min(wait_cycles, values.number("flash.prefetched_wait_cycles", WAITS, wait_cycles)),
        line_bytes=values.number("flash.line_size", range(4, 1025, 4), 4),
        code_cache_bytes=values.size("flash.code_cache", 0),
        data_cache_bytes=values.size("flash.data_cache", 0),
        shared_cache_bytes=values.size("flash.shared_cache", 0),
        cache_ways=values.number("flash.cache_ways", range(65), 0),
    )


def _uart(values: Values) -> Uart:
    def is_used(key: str) -> bool:
        return key in values.texts("chip.uart_keys") or f"uart.{key}" in values

    return Uart(
        baud=values.number("uart.baud", range(9600, 1_000_001), DEFAULT_BAUD),
        device=_uart_device(values),
        address=values.number("uart.address", ADDRESSES) if is_used("address") else None,
        tx=_pin(values, "uart.tx") if is_used("tx") else None,
        rx=_pin(values, "uart.rx") if is_used("rx") else None,
        pin_function=values.number("uart.pin_function", range(16)) if is_used("pin_function") else None,
    )


def _uart_device(values: Values) -> str | None:
    """A family that lists no UARTs gets any name that C can spell."""
    if uarts := values.texts("chip.uarts"):
        return values.choice("uart.device", uarts)
    name = values.raw("uart.device")
    return name if isinstance(name, str) and re.fullmatch(r"\w+", name, re.ASCII) else None


def _pin(values: Values, key: str) -> Pin:
    styles = [values.choice("chip.pins", PIN_NAMES)] if "chip.pins" in values else list(PIN_NAMES)
    for style in styles:
        if match := re.fullmatch(PIN_NAMES[style][1], str(values.raw(key)).upper()):
            port, number = match.groups()
            return Pin(ord(port) - ord("A") if port.isalpha() else int(port or 0), int(number), match[0])
    raise values.mistake(key, f'a pin, such as "{PIN_NAMES[styles[0]][0]}"')


def _qemu(values: Values, clock_mhz: int) -> Qemu:
    return Qemu(
        machine=values.text("qemu.machine"),
        serial=values.number("qemu.serial", range(8), 0),
        timer_mhz=values.number("qemu.timer_mhz", MEGAHERTZ, clock_mhz),
        options=values.texts("qemu.options"),
    )


def _programming(values: Values) -> Programming:
    default_format = "uf2" if values.raw("firmware.uf2_family") else "hex"
    formats = dict.fromkeys(("bin", "hex", default_format))
    return Programming(
        pyocd_target=values.text("programming.pyocd_target", ""),
        openocd_scripts=values.texts("programming.openocd_scripts"),
        drive_labels=values.texts("programming.drive_labels"),
        drive_format=values.choice("programming.drive_format", formats, default_format),
        bootloader_pins=values.texts("programming.bootloader_pins"),
        unlock_command=values.text("programming.unlock_command", ""),
    )
