"""Each pair of the options that change the C API works together, or is refused in one sentence."""

import itertools

import pytest

import mcucc
from module.loaded import as_module
from support import Net, assert_close, random_frames, run
from support.graphs import assign, handle, read
from support.programs import WARNINGS, call

# State is the model's own, and the others are options of a build.
FEATURES = {
    "--input-rows": {"input_rows": True},
    "--fast-ram": {"fast_ram": 200},
    "--max-step": {"max_step": 9000},
    "--camera": {"camera": "rgb565:12x20"},
    "--decode": {"decode": "fomo"},
    "--self-test": {"self_test": True},
    "--harness": {"harness": True},
    "state": {},
}
REFUSED = ("--input-rows", "--max-step")
# A build is slow, so each holds several pairs.
GROUPS = [
    REFUSED,
    ("--input-rows", "--self-test", "state"),
    ("--input-rows", "--fast-ram", "--camera", "state"),
    ("--input-rows", "--decode", "--harness", "state"),
    ("--max-step", "--fast-ram", "--camera", "--self-test"),
    ("--max-step", "--decode", "--harness", "--self-test", "state"),
    ("--fast-ram", "--camera", "--decode", "--harness"),
]


def model(has_state):
    """It gives three scores for each cell of an image, as a FOMO detector does."""
    net = Net(seed=11)
    x = net.filtered("CONV_2D", net.input("int8", (1, 16, 6, 3), 1 / 255, -128), (3, 3, 3, 3), stride_h=2, stride_w=2)
    scores = net.tensor("int8", (), 1 / 256, -128)
    if has_state:
        variable = handle(net, "before")
        x, now = net.add("ADD", x, read(net, variable, x), like=x), x
        assign(net, variable, now)
    net.outputs = [net.add("SOFTMAX", x, like=scores, beta=1.0)]
    return net.file()


def keywords(features):
    return {key: value for feature in features for key, value in FEATURES[feature].items()}


def test_every_pair_is_in_a_group():
    assert all(any({*two} <= {*group} for group in GROUPS) for two in itertools.combinations(FEATURES, 2))


@pytest.mark.parametrize("group", GROUPS, ids=" ".join)
def test_group(command, tmp_path, group):
    (file := tmp_path / "model.tflite").write_bytes(model("state" in group))
    options = [
        f"--{key.replace('_', '-')}" + f"={value}" * (value is not True) for key, value in keywords(group).items()
    ]
    out = tmp_path / "out"
    done = command("verify", file, "--cpu", "host", "--name", "net", "--optimize", "ram", *options, "-o", out)
    if group == REFUSED:
        assert done.status == 2 and done.err.count(". ") == 0 and all(feature in done.err for feature in group)
        return
    assert done.status == 0, done.err
    if "--self-test" in group or "--harness" in group:
        run_in_own_firmware(out, group)


def run_in_own_firmware(folder, group):
    """`verify` calls neither the self-test nor the portable harness. Here the harness gets a line with no bytes."""
    blocks = ["arena", *["far"] * ("--fast-ram" in group), *["state"] * ("state" in group)]
    memory = ", ".join(f"&{block}" for block in blocks)
    lines = ['#include "net.h"', *(f"static net_{block}_t {block};" for block in blocks)]
    checks = [f"net_self_test({memory})"] * ("--self-test" in group)
    if "--harness" in group:
        lines += [
            '#include "net_harness.h"',
            "static int receive(void) { return -1; }",
            "static const net_harness_io_t io = {receive, 0, 0, 1};",
        ]
        checks.append(f"net_harness_poll(&io, {memory})")
    (folder / "main.c").write_text("\n".join([*lines, f"int main(void) {{ return {' || '.join(checks)}; }}\n"]))
    call(folder, "gcc", *WARNINGS, "-Isrc", "main.c", *sorted(folder.glob("src/*.c")), "-o", "main")
    call(folder, "./main")


@pytest.mark.parametrize("left_out", REFUSED)
def test_a_module_with_all_that_combine(left_out):
    """These two hold every pair with --module, which cannot run on the host. They check the stack too."""
    file, sensors = model(True), keywords(["--camera", "--decode"])
    frames = random_frames(mcucc.build(file, **sensors).program.inputs)
    expected = run(file, frames, **sensors).outputs  # `verify` compares such builds with references
    result = run(file, frames, optimize="ram", **keywords(FEATURES.keys() - {left_out}), **as_module("cortex-m4"))
    assert result.status == 0 and expected[1].any() and result.program.far_bytes > 4
    for got, wanted in zip(result.outputs, expected, strict=True):
        assert_close(got, wanted)


def test_the_examples_of_a_package_compile(tmp_path):
    options = {"input_rows": True, "fast_ram": 200, "harness": True, "package": "cmsis-pack"}
    mcucc.build(model(True), tmp_path, cpu="host", name="net", **options)
    call(tmp_path, "gcc", *WARNINGS, "-Isrc", "examples/main.c", *sorted(tmp_path.glob("src/*.c")), "-o", "main")
    assert call(tmp_path, "./main").startswith("net: ")
