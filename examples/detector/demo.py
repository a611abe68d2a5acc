"""Quantises and measures the detector, compiles it with main.c, and runs that on a Cortex-M4 in QEMU.

python demo.py [FOLDER]
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
from draw import draw
from PIL import Image

import mcucc

HERE = Path(__file__).resolve().parent
SENSORS = {"camera": "rgb565:320x240", "pixels": "0..1", "decode": "fomo"}
COMPILER = "arm-none-eabi-gcc -mcpu=cortex-m4 -mfloat-abi=hard -O2 -Isrc -o detector.elf"
SEMIHOSTED = "--specs=rdimon.specs -Wl,--section-start=.vectors=0,-u,vectors"
QEMU = "qemu-system-arm -M mps2-an386 -display none -semihosting -kernel detector.elf"


def as_rgb565(photograph):
    levels = np.rint(np.asarray(Image.open(photograph)) / 255 * (31, 63, 31))
    return (levels @ (1 << 11, 1 << 5, 1)).astype("<u2").tobytes()


def main(folder):
    draw(folder / "calibration", 100, seed=1)
    draw(folder / "test", 50, seed=2)
    model, labels = folder / "detector.tflite", HERE / "labels.txt"
    print(mcucc.quantize(HERE / "detector.onnx", folder / "calibration", model, **SENSORS), end="\n\n")
    print(mcucc.evaluate(model, folder / "test", labels=labels, **SENSORS), end="\n\n")

    build = mcucc.build(model, folder, cpu="cortex-m4", name="detector", labels=labels, input_rows=True, **SENSORS)
    sources = [HERE / "main.c", HERE / "camera.c", HERE.parent / "qemu_startup.c", *folder.glob("src/*.[cS]")]
    subprocess.run([*COMPILER.split(), *SEMIHOSTED.split(), *sources], cwd=folder, check=True)
    (folder / "frames.rgb565").write_bytes(b"".join(map(as_rgb565, sorted(folder.glob("test/*.jpg"))[:3])))
    print(f"In QEMU, with {build.ram_bytes:,} bytes of RAM for the detector:", flush=True)
    subprocess.run(QEMU.split(), cwd=folder, check=True)


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "build").resolve())
