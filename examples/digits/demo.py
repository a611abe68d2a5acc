"""Quantises the example, measures it, compiles it to STM32 firmware, and classifies real digits here and in QEMU.

python demo.py [FOLDER]
"""

import shutil
import sys
from pathlib import Path

import numpy as np

import mcucc

HERE = Path(__file__).parent
SHADES = np.array(list(" .+#"))


def show(heading, cells):
    print(f"{heading:7}{' '.join(f'{cell:^8}' for cell in cells)}".rstrip())


def main(folder):
    original, model, labels = HERE / "digits_float.tflite", folder / "digits.tflite", HERE / "labels.txt"
    print("1. mcucc quantize: from float to int8, with 300 sample images...\n", flush=True)
    print(mcucc.quantize(original, HERE / "calibration.npz", model, board="stm32"))

    print("\n2. mcucc evaluate: on images that training never saw...\n", flush=True)
    found = mcucc.evaluate(model, HERE / "test.npz", against=original)
    print(f"{found.accuracy:.1f}% of {found.samples} are right, and {found.agreement:.1f}% agree with the float model.")

    print("\n3. mcucc build: for a NUCLEO-F446RE...\n", flush=True)
    build = mcucc.build(model, folder, board="stm32", name="digits", labels=labels)
    print(f"The C is in {folder / 'src'}, and the firmware in {folder / 'firmware'}.\n{build.firmware.usage}\n")

    images = np.loadtxt(HERE / "samples.csv", delimiter=",").reshape(-1, 8, 8)
    for row in range(8):
        show("", ["".join(SHADES[np.round(3 * image[row]).astype(int)]) for image in images])
    places = {"host": {}, **({"QEMU": {"board": "stm32", "qemu": True}} if shutil.which("qemu-system-arm") else {})}
    for place, options in places.items():
        results = mcucc.run(model, images, labels=labels, **options)
        show(place, [results.labels[index] for index in results.top_classes])
    if "QEMU" not in places:
        print("\nWith qemu-system-arm installed, this also runs the firmware on an emulated STM32.")


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1] if len(sys.argv) > 1 else "build"))
    except mcucc.McuccError as error:
        sys.exit(f"mcucc: {error}")
