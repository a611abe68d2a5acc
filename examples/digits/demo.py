"""Compiles the example to STM32 firmware, and classifies real digits on this computer and in QEMU.

python demo.py [FOLDER]
"""

import shutil
import sys
from pathlib import Path

import numpy as np

import mcucc
from mcucc.device.connect import in_qemu, on_host

HERE = Path(__file__).parent
SHADES = np.array(list(" .+#"))


def classify(session, build, images):
    (pixels,) = build.program.inputs
    frames = np.round(images / pixels.scale + pixels.zero_point).astype(np.int8).reshape(-1, *pixels.shape)
    return [build.program.labels[session.infer([frame])[0].argmax()] for frame in frames]


def show(heading, cells):
    print(f"{heading:7}{' '.join(f'{cell:^8}' for cell in cells)}".rstrip())


def main(folder):
    model, options = HERE / "digits.tflite", {"name": "digits", "labels": HERE / "labels.txt"}
    print("Compiling digits.tflite for a NUCLEO-F446RE...", flush=True)
    for_board = mcucc.build(model, folder, board="stm32", **options)
    print(f"The C is in {folder / 'src'}, and the firmware in {folder / 'firmware'}.\n{for_board.firmware.usage}\n")

    images = np.loadtxt(HERE / "samples.csv", delimiter=",").reshape(-1, 8, 8)
    for row in range(8):
        show("", ["".join(SHADES[np.round(3 * image[row]).astype(int)]) for image in images])
    for_host = mcucc.build(model, cpu="host", **options)
    with on_host(for_host.code) as session:
        show("host", classify(session, for_host, images))
    if shutil.which("qemu-system-arm"):
        with in_qemu(for_board.code, for_board.firmware) as session:
            show("QEMU", classify(session, for_board, images))
    else:
        print("\nWith qemu-system-arm installed, this also runs the firmware on an emulated STM32.")


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1] if len(sys.argv) > 1 else "build"))
    except mcucc.McuccError as error:
        sys.exit(f"mcucc: {error}")
