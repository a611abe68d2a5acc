"""Replaces the model of a running micro:bit, in QEMU, and shows that an update that is cut short does no harm.

python demo.py [FOLDER]
"""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np

import mcucc
from mcucc.formats import write_tflite
from mcucc.ir import DType, Graph, Model, Node, Tensor
from mcucc.ir.options import FullyConnectedOptions

HERE = Path(__file__).parent
DIGITS = HERE.parent / "digits"
SLOTS = (0x10000, 0x18000)
BLOCK_BYTES = 252
SAMPLES = np.loadtxt(DIGITS / "samples.csv", delimiter=",")
WORDS = (DIGITS / "labels.txt").read_text().split()
NUMERALS = list("0123456789")


def linear_model():
    """One fully connected layer in float, fitted by least squares. The other model is a CNN in int8."""
    data = np.load(DIGITS / "test.npz")
    pixels, targets = data["in0"].reshape(-1, 64), np.eye(10)[data["labels"]]
    weights = np.linalg.solve(pixels.T @ pixels + 0.1 * np.eye(64), pixels.T @ targets).T
    image, scores = Tensor("pixels", DType.FLOAT32, (1, 64)), Tensor("scores", DType.FLOAT32, (1, 10))
    operands = [image, Tensor.constant("weights", np.float32(weights))]
    layer = Node("FULLY_CONNECTED", operands, [scores], FullyConnectedOptions())
    return write_tflite(Model([Graph([image], [scores], [layer])]))


def modules(model, labels, folder):
    """An image runs only where it was linked, so a release has one for each slot."""
    options = {"cpu": "cortex-m0", "labels": labels}
    return {slot: mcucc.build(model, folder / f"{slot:#x}", module=slot, **options).module.bin for slot in SLOTS}


def build_firmware(loader, elf):
    """`loader` is the folder `module` of any build."""
    flags = ["-mcpu=cortex-m0", "-mthumb", "-Os", "-Wall", "-Wextra", "-nostartfiles", "--specs=nano.specs"]
    sources = [HERE / "main.c", HERE / "microbit.c", loader / "mcucc_module.c"]
    subprocess.run(["arm-none-eabi-gcc", *flags, "-I", loader, *sources, "-T", HERE / "link.ld", "-o", elf], check=True)


class Device:
    """The sender's side of the serial line."""

    def __init__(self, to_device, from_device):
        self.to_device, self.from_device = to_device, from_device

    def ask(self, command):
        self.to_device.write(command)
        self.to_device.flush()
        return self.from_device.readline().decode().strip()

    def send(self, images, cut=None):
        """Writes the image for the spare slot, or only `cut` bytes of it."""
        image = images[int(self.ask(b"B"))][:cut]
        for start in range(0, len(image), BLOCK_BYTES):
            block = image[start : start + BLOCK_BYTES]
            self.ask(b"W" + bytes([len(block)]) + block)

    def switch(self):
        return int(self.ask(b"E"))

    def restart(self):
        return int(self.ask(b"R"))

    def classify(self, pixels):
        return self.ask(b"C" + np.uint8(np.round(255 * pixels)).tobytes())


@contextmanager
def in_qemu(elf):
    command = ["qemu-system-arm", "-M", "microbit", "-display", "none", "-monitor", "none", "-serial", "stdio"]
    with subprocess.Popen([*command, "-kernel", elf], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as qemu:
        try:
            qemu.stdout.readline()  # the firmware has started
            yield Device(qemu.stdin, qemu.stdout)
        finally:
            qemu.kill()


def prepare(folder):
    """Gives the firmware, and the images of the two models."""
    cnn = modules(DIGITS / "digits.tflite", WORDS, folder / "cnn")
    linear = modules(linear_model(), NUMERALS, folder / "linear")
    build_firmware(folder / f"cnn/{SLOTS[0]:#x}/module", folder / "firmware.elf")
    return folder / "firmware.elf", cnn, linear


def show(elf, cnn, linear):
    def report(event, status):
        print(f"{event:42}status {status:3}:", *map(device.classify, SAMPLES[:5]), flush=True)

    with in_qemu(elf) as device:
        device.send(cnn)
        report("The CNN is installed", device.switch())
        device.send(linear, cut=2000)
        report("The linear model arrives cut short", device.switch())
        device.send(linear, cut=3000)
        report("The chip restarts in the middle of it", device.restart())
        device.send(linear)
        report("It arrives whole", device.switch())
        report("The chip restarts", device.restart())


if __name__ == "__main__":
    try:
        show(*prepare(Path(sys.argv[1] if len(sys.argv) > 1 else "build")))
    except (mcucc.McuccError, FileNotFoundError) as error:
        sys.exit(f"demo.py: {error}")
