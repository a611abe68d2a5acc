"""Times `mcucc build`, without a C compiler, on the given models and on graphs of 200 and 2,000 operators.

python -m benchmarks.compile_time [MODEL...]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support import Net  # noqa: E402

SLOWEST_SHOWN = 8


def residual_network(operators: int) -> bytes:
    net = Net()
    x = net.input("int8", (1, 16, 16, 8))
    for _ in range(operators // 4):
        y = net.filtered("CONV_2D", x, (24, 1, 1, 8))
        y = net.filtered("DEPTHWISE_CONV_2D", y, (1, 3, 3, 24))
        x = net.add("ADD", x, net.filtered("CONV_2D", y, (8, 1, 1, 24)))
    return bytes(net.file())


def measure(model: str | Path, folder: Path) -> tuple[float, float]:
    """Seconds, and the peak of resident memory in MiB."""
    start = time.perf_counter()
    command = ["mcucc", "build", model, "--cpu", "cortex-m4", "--optimize", "ram", "-o", folder / "build"]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"{model} did not compile"
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        results = {Path(model).stem: measure(model, folder) for model in sys.argv[1:]}
        shown = sorted(results, key=results.__getitem__, reverse=True)[:SLOWEST_SHOWN]
        for operators in (200, 2000):
            (folder / "net.tflite").write_bytes(residual_network(operators))
            shown.append(f"{operators} operators")
            results[shown[-1]] = measure(folder / "net.tflite", folder)
    for label in shown:
        print(f"{label:36}{results[label][0]:6.2f} s{results[label][1]:6.0f} MiB")


if __name__ == "__main__":
    main()
