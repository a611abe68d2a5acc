"""A debug probe for pyOCD, wired to an nRF51 whose CPU is Unicorn's, so that pyOCD's own flash algorithm runs."""

from pyocd.core.exceptions import TransferFaultError
from pyocd.core.memory_interface import MemoryInterface
from pyocd.probe.debug_probe import DebugProbe
from unicorn import UC_ARCH_ARM, UC_HOOK_INTR, UC_MODE_MCLASS, UC_MODE_THUMB, Uc, arm_const

FLASH_BYTES, PAGE_BYTES = 0x40000, 0x400
ROM_TABLE, SCS = 0xE00FF000, 0xE000E000
CPUID, AIRCR, DHCSR, DCRSR, DCRDR = 0xE000ED00, 0xE000ED0C, 0xE000EDF0, 0xE000EDF4, 0xE000EDF8
NAMES = [*(f"R{number}" for number in range(13)), "SP", "LR", "PC", "XPSR", "SP"]
REGISTERS = dict(enumerate(getattr(arm_const, f"UC_ARM_REG_{name}") for name in NAMES))


def component(base, kind, part):
    """The identification registers of one of Arm's CoreSight components."""
    values = {0xFD0: 4, 0xFE0: part & 0xFF, 0xFE4: 0xB0 | part >> 8, 0xFE8: 0x0B}
    values |= {0xFF0: 0x0D, 0xFF4: kind << 4, 0xFF8: 0x05, 0xFFC: 0xB1}
    return {base + offset: value for offset, value in values.items()}


class Chip(MemoryInterface):
    def __init__(self):
        self.cpu = Uc(UC_ARCH_ARM, UC_MODE_THUMB | UC_MODE_MCLASS)
        self.cpu.mem_map(0, FLASH_BYTES)
        self.cpu.mem_write(0, b"\x55" * FLASH_BYTES)
        self.cpu.mem_map(0x10000000, 0x2000)
        self.cpu.mem_write(0x10000000, b"\xff" * 0x2000)
        self.cpu.mem_write(0x10000010, PAGE_BYTES.to_bytes(4, "little") + (256).to_bytes(4, "little"))
        self.cpu.mem_map(0x20000000, 0x4000)
        self.cpu.mmio_map(0x40000000, 0x20000, lambda _, offset, *__: int(offset == 0x1E400), None, self.control, None)
        self.cpu.hook_add(UC_HOOK_INTR, lambda cpu, *_: cpu.emu_stop())  # at the algorithm's breakpoint
        self.debug = component(ROM_TABLE, 1, 0x471) | component(SCS, 14, 0x008)
        self.debug |= {ROM_TABLE: (SCS - ROM_TABLE) & 0xFFFFFFFF | 3, CPUID: 0x410CC200}
        self.stuck_address = None
        self.was_reset = False

    @property
    def flash(self):
        return bytes(self.cpu.mem_read(0, FLASH_BYTES))

    def control(self, cpu, offset, size, value, _):
        if offset == 0x1E508:
            cpu.mem_write(value, b"\xff" * PAGE_BYTES)

    def read_memory(self, address, transfer_size=32, now=True, **_):
        if address == DHCSR:
            value = 3 << 16 | self.debug.get(DHCSR, 0) & 0xF  # halted, with its registers ready
        elif address < 0x40000000:
            value = int.from_bytes(self.cpu.mem_read(address, transfer_size // 8), "little")
        else:
            value = self.debug.get(address, 0)
        return value if now else lambda: value

    def write_memory(self, address, data, transfer_size=32, **_):
        if address < 0x40000000:
            self.cpu.mem_write(address, data.to_bytes(transfer_size // 8, "little"))
            return
        self.debug[address] = data
        register = REGISTERS.get(data & 0x7F)
        if address == AIRCR:
            self.was_reset = True
        elif address == DCRSR and register and data >> 16:
            self.cpu.reg_write(register, self.debug[DCRDR] | (register == arm_const.UC_ARM_REG_PC))
        elif address == DCRSR:
            self.debug[DCRDR] = self.cpu.reg_read(register) if register else 0
        elif address == DHCSR and not data & 2 and (start := self.cpu.reg_read(arm_const.UC_ARM_REG_PC)) > 0x20000000:
            self.was_reset = False
            self.cpu.emu_start(start | 1, 0xFFFFFFFE, count=10_000_000)
            if self.stuck_address is not None:
                self.cpu.mem_write(self.stuck_address, b"\x55")

    def read_memory_block32(self, address, size, **_):
        return [self.read_memory(address + 4 * word) for word in range(size)]

    def read_memory_block8(self, address, size, **_):
        return list(self.cpu.mem_read(address, size))

    def write_memory_block8(self, address, data, **_):
        self.cpu.mem_write(address, bytes(data))

    def write_memory_block32(self, address, data, **_):
        for word, value in enumerate(data):
            self.write_memory(address + 4 * word, value)


class Probe(DebugProbe):
    vendor_name, product_name, unique_id, is_open = "Simulated", "probe", "", False
    wire_protocol = DebugProbe.Protocol.SWD
    supported_wire_protocols = (DebugProbe.Protocol.DEFAULT, DebugProbe.Protocol.SWD)
    capabilities = frozenset({DebugProbe.Capability.MANAGED_AP_SELECTION, DebugProbe.Capability.MANAGED_DPBANKSEL})

    def __init__(self, unique_id):
        super().__init__()
        self.unique_id, self.chip = unique_id, Chip()

    def ignore(self, *_):
        pass

    open = close = connect = disconnect = set_clock = flush = assert_reset = write_dp = write_ap = ignore

    def read_dp(self, address, now=True):
        value = {0: 0x0BB11477, 4: 0xF0000000}.get(address, 0)  # its identity, and that it is powered
        return value if now else lambda: value

    def read_ap(self, address, now=True):
        value = {0xF8: ROM_TABLE | 3, 0xFC: 0x04770021, 0: 0x03000042}.get(address, 0)
        return value if now else lambda: value

    def get_memory_interface_for_ap(self, address):
        return self.chip


class LockedProbe(Probe):
    """Wired to an nRF52 with APPROTECT on. Its memory does not answer, and its control access port says why."""

    CONTROL_PORT, ERASE_ALL = 1 << 24, 4
    was_erased = False

    def __init__(self, unique_id):
        super().__init__(unique_id)
        self.chip.read_memory = self.chip.write_memory = self.refuse

    def refuse(self, *_, **__):
        raise TransferFaultError()

    def read_ap(self, address, now=True):
        if address == self.CONTROL_PORT | 0xFC:
            return 0x02880000 if now else lambda: 0x02880000
        return super().read_ap(address, now)

    def write_ap(self, address, value):
        self.was_erased |= address == self.CONTROL_PORT | self.ERASE_ALL
