"""The user's own operators."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import mcucc
from mcucc.ir.options import CustomOptions
from mcucc.ir.step import ERRORS
from support import Net, check, random_frames, run

(DOCUMENTED,) = re.findall(
    r'```c\n(#include "model.h".*?)```',
    (Path(__file__).parents[3] / "docs/guides/custom-operators.md").read_text(),
    re.S,
)
PROBE = """#include "net.h"
int probe(const net_custom_t *layer, const void *const *inputs, void *const *outputs) {
    const net_tensor_t *image = layer->inputs;
    const net_option_t *option = layer->options;
    int32_t *calls = (int32_t *)(uintptr_t)inputs[2], *seen = outputs[0];
    const int32_t facts[] = {
        layer->input_count, layer->output_count, layer->option_count, ++*calls, inputs[1] == NULL,
        image->type == NET_TYPE_INT8, image->rank, image->shape[1], (int32_t)image->bytes, image->zero_point,
        (int32_t)(4 * image->scale), option[0].key[0], option[0].text[1], option[1].count, option[1].integers[2],
        ((const int16_t *)inputs[3])[1],
    };
    for (size_t i = 0; i < layer->outputs[0].bytes / 4; i++) seen[i] = facts[i];
    return 0;
}
int raw(const net_custom_t *layer, const void *const *inputs, void *const *outputs) {
    (void)inputs;
    *(int32_t *)outputs[0] = layer->option_count + (int32_t)layer->raw_bytes * layer->raw_options[1];
    return 0;
}
"""


def scaling(dtype="float32"):
    net = Net()
    scaled = net.add("Scale", net.input(dtype, (2, 3)), output=net.tensor(dtype, (2, 3)), factor=2.5)
    net.add("RESHAPE", scaled, [6])
    return net


@pytest.mark.parametrize("cpu", ["host", "cortex-m0plus"])
def test_a_function_gets_shapes_options_and_state(cpu, tmp_path):
    net = Net()
    operands = net.input("int8", (2, 5), 0.75, -7), None, net.tensor("int32", (1,)), np.int16([4, 9])
    net.add("my */ op", *operands, output=net.tensor("int32", (16,)), mode='"\\', strides=(1, 2, -3))
    net.add("Raw", output=net.tensor("int32"))
    net.nodes[-1].options = CustomOptions(raw=b"\x01\x07")
    (tmp_path / "probe.c").write_text(PROBE)
    seen = [[4, 1, 2, calls, 1, 1, 2, 5, 10, -7, 3, ord("m"), ord("\\"), 3, -3, 9] for calls in (1, 2)]
    check(
        net, [seen, [14, 14]], cpu=cpu, custom_ops={"my */ op": "probe", "Raw": "raw"}, sources=[tmp_path / "probe.c"]
    )


def test_a_failure_ends_the_run(tmp_path):
    (tmp_path / "scale.c").write_text(DOCUMENTED.replace("model", "net").replace("MODEL", "NET"))
    net = scaling("int32")
    result = run(
        net, random_frames(net.inputs), custom_ops={"Scale": "my_scale"}, custom_sources=[tmp_path / "scale.c"]
    )
    assert result.status == ERRORS["CUSTOM"][0]


def test_the_documented_function_verifies_on_a_board(tmp_path):
    net = scaling()
    (inputs,) = random_frames(net.inputs)
    np.savez(tmp_path / "data.npz", in0=inputs, out0=2.5 * inputs.reshape(-1, 6))
    (tmp_path / "model.tflite").write_bytes(net.file())
    (tmp_path / "my scale.c").write_text(DOCUMENTED)
    command = ["mcucc", "verify", "model.tflite", "--board", "stm32", "--qemu", "--data", "data.npz"]
    refused = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert refused.returncode == 1 and "--custom-op Scale=my_function" in refused.stderr
    subprocess.run(
        [*command, "--custom-op", "Scale=my_scale", "--custom-source", "my scale.c"], cwd=tmp_path, check=True
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"custom_ops": {"scale": "f"}}, "It has 'Scale'"),
        ({"custom_ops": {"Scale": "f()"}}, "no C identifier"),
        ({"custom_ops": {"Scale": "layer_0"}}, "its own use"),
        ({"custom_ops": {"Scale": "f"}, "custom_sources": ["absent.c"]}, "absent.c cannot be read"),
    ],
)
def test_wrong_usage(options, message):
    with pytest.raises(mcucc.UsageError, match=message):
        mcucc.build(scaling().file(), **options)


def test_a_file_cannot_name_the_function():
    net = Net()
    net.add("CUSTOM", net.input("float32", (1,)), output=net.tensor("float32", (1,)))
    net.nodes[0].options = CustomOptions(fields={"name": "abort", "function": "abort"})
    with pytest.raises(mcucc.ModelError, match="--custom-op CUSTOM="):
        mcucc.build(net.file())
