"""Serial ports for tests: pseudo-terminals with something of our own at the far end."""

import os
import random
import select
import socket
import subprocess
import threading
import tty
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

from mcucc.device.qemu import start_qemu


class Unplugged(Exception):
    """Closes the far end of the port."""


@contextmanager
def serial_port(serve):
    """Yields a port's path. `serve(far_end, stop)` runs meanwhile, with two descriptors to wait on."""
    far_end, port = os.openpty()
    tty.setraw(port)
    stop, stopper = os.pipe()

    def run():
        with suppress(Unplugged):
            serve(far_end, stop)
        os.close(far_end)

    thread = threading.Thread(target=run)
    thread.start()
    try:
        yield os.ttyname(port)
    finally:
        os.close(stopper)
        thread.join()
        os.close(port)
        os.close(stop)


def answering(answer):
    """A port that sends `answer(data)` for any data."""

    def serve(far_end, stop):
        while stop not in select.select([far_end, stop], [], [])[0]:
            os.write(far_end, answer(os.read(far_end, 4096)))

    return serial_port(serve)


@contextmanager
def emulated_board(board, image, to_board=bytes, to_host=bytes):
    """The port of a board in QEMU. What passes in each direction goes through a function."""

    def serve(far_end, stop):
        while stop not in (ready := select.select([far_end, uart, stop], [], [])[0]):
            if far_end in ready:
                uart.sendall(to_board(os.read(far_end, 4096)))
            if uart in ready:
                os.write(far_end, to_host(uart.recv(4096)))

    with start_qemu(board, image) as url, socket.create_connection(("127.0.0.1", urlsplit(url).port)) as uart:
        uart.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with serial_port(serve) as path:
            yield path


@contextmanager
def program_on_port(*command):
    """The port of a program that takes its standard input and output for a serial line."""
    started = threading.Event()

    def serve(far_end, stop):
        with subprocess.Popen(command, stdin=far_end, stdout=far_end) as program:
            started.set()
            select.select([stop], [], [])
            program.kill()

    with serial_port(serve) as path:
        # An exec can fail with "Bad address" if another thread changes the environment meanwhile.
        assert started.wait(60), f"{command[0]} did not start"
        yield path


class Noise:
    """Drops, repeats and corrupts bytes."""

    def __init__(self, seed, rate=1 / 600):
        self.random, self.rate, self.count = random.Random(seed), rate, 0

    def __call__(self, data):
        return b"".join(map(self.passed, data))

    def passed(self, byte):
        if self.random.random() > self.rate:
            return bytes([byte])
        self.count += 1
        return bytes(self.random.choice([[], [byte, byte], [byte ^ 1 << self.random.randrange(8)]]))
