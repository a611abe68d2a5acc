"""The bootloader in an STM32F446's ROM, as ST's application note AN3155 describes it."""

import os
import select
from functools import reduce
from operator import xor

from device.wires import Unplugged

ACK, NACK = b"\x79", b"\x1f"
ORIGIN = 0x08000000
SECTOR_STARTS = [1024 * kilobytes for kilobytes in (0, 16, 32, 48, 64, 128, 256, 384, 512)]


class Bootloader:
    def __init__(self):
        self.flash = bytearray(b"\x55" * SECTOR_STARTS[-1])
        self.started_at = None
        self.commands = {0x00: self.get, 0x01: self.version, 0x02: self.identity, 0x11: self.read}
        self.commands |= {0x21: self.go, 0x31: self.write, 0x44: self.erase}

    def serve(self, far_end, stop):
        self.far_end, self.stop = far_end, stop
        while self.take(1) != b"\x7f":
            pass
        self.send(ACK)
        while True:
            code, complement = self.take(2)
            is_known = code ^ complement == 0xFF and code in self.commands
            self.send(ACK if is_known else NACK)
            if is_known:
                self.commands[code]()

    def send(self, data):
        os.write(self.far_end, data)

    def take(self, count):
        data = b""
        while len(data) < count:
            if self.stop in select.select([self.far_end, self.stop], [], [])[0]:
                raise Unplugged
            data += os.read(self.far_end, count - len(data))
        return data

    def checked(self, count, before=b""):
        data = self.take(count + 1)
        assert reduce(xor, before + data) == 0
        return data[:-1]

    def offset(self):
        address = int.from_bytes(self.checked(4))
        self.send(ACK)
        return address - ORIGIN

    def get(self):
        self.send(bytes([len(self.commands), 0x31, *self.commands]) + ACK)

    def version(self):
        self.send(b"\x31\0\0" + ACK)

    def identity(self):
        self.send(b"\x01\x04\x21" + ACK)

    def read(self):
        start, count = self.offset(), self.take(2)[0] + 1
        self.send(ACK + self.flash[start : start + count])

    def go(self):
        self.started_at = ORIGIN + self.offset()

    def write(self):
        start, last = self.offset(), self.take(1)
        for at, byte in enumerate(self.checked(last[0] + 1, last), start):
            self.flash[at] &= byte  # only erasing sets a bit
        self.send(ACK)

    def erase(self):
        last = self.take(2)
        sectors = self.checked(2 * int.from_bytes(last) + 2, last)
        for sector in sectors[1::2]:
            start, end = SECTOR_STARTS[sector : sector + 2]
            self.flash[start:end] = b"\xff" * (end - start)
        self.send(ACK)
