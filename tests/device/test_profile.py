"""Times, against loops whose length is known."""

import json

import pytest

from support import Net

SPIN = 'if (layer == %d) { int n = %d; __asm__ volatile("1: sub %%0, #1\\n cmp %%0, #0\\n bne 1b" : "+l"(n) :: "cc"); }'


@pytest.mark.parametrize("board", ["stm32", "microbit"])
def test_counts_instructions(command, tmp_path, sabotage, board):
    """The model has more layers than one run can time, and the loop outlasts SysTick's 24 bits on the STM32."""
    net = Net()
    x = net.input("int8", (1, 4))
    for _ in range(35):
        x = net.filtered("FULLY_CONNECTED", x, (4, 4), per_channel=False)
    (model := tmp_path / "deep.tflite").write_bytes(net.file())
    sabotage(SPIN % (33, 1_000_000))
    result = json.loads(command("profile", model, "--board", board, "--qemu", "--json").out)
    times = [layer["time"] for layer in result["layers"]]
    assert times.pop(33) == pytest.approx(3_000_000, abs=5000) and 50 < min(times) <= max(times) < 5000
    assert result["total"] == pytest.approx(3_000_000 + sum(times), rel=0.005)
    assert (result["unit"], result["clock_hz"], result["macs"]) == ("instructions", None, 35 * 16)
    assert "-mcpu=cortex-m" in result["flags"]
    assert result["layers"][2]["operators"] == [{"op": "FULLY_CONNECTED", "index": 2, "subgraph": 0, "name": ""}]


def test_table_and_peak_stack(command, model, sabotage):
    sabotage("{ volatile char deep[1000]; deep[0] = 0; }")
    text = command("profile", model, "--board", "stm32", "--qemu").out
    assert "Instructions" in text and "operator 1 (DEPTHWISE_CONV_2D)   4,608" in text and "-O2" in text
    assert "Peak stack: 1," in text
