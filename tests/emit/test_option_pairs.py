"""Each pair of the options that change the C API works together, or is refused in one sentence."""

import itertools

import pytest

import mcucc
from support import Net, check
from support.graphs import assign, handle, read
from support.programs import WARNINGS, call

# State is the model's own, and the others are options of a build.
FEATURES = {
    "--input-rows": ["--input-rows"],
    "--fast-ram": ["--fast-ram", "200"],
    "--max-step": ["--max-step", "9000"],
    "--self-test": ["--self-test"],
    "--harness": ["--harness"],
    "state": [],
}
REFUSED = {("--input-rows", "--max-step")}


def model(has_state):
    net = Net(seed=11)
    x = net.filtered("CONV_2D", net.input("int8", (1, 16, 6, 4)), (4, 3, 3, 4), stride_h=2, stride_w=2)
    net.outputs = [x]
    if has_state:
        variable = handle(net, "before")
        net.outputs = [net.add("ADD", x, read(net, variable, x), like=x)]
        assign(net, variable, x)
    return net.file()


@pytest.mark.parametrize("pair", list(itertools.combinations(FEATURES, 2)), ids=" ".join)
def test_pair(command, tmp_path, pair):
    (file := tmp_path / "model.tflite").write_bytes(model("state" in pair))
    options = [word for feature in pair for word in FEATURES[feature]]
    out = tmp_path / "out"
    done = command("verify", file, "--cpu", "host", "--name", "net", "--optimize", "ram", *options, "-o", out)
    if pair in REFUSED:
        assert done.status == 2 and done.err.count(". ") == 0 and all(feature in done.err for feature in pair)
        return
    assert done.status == 0 and "bit for bit" in done.out, done.err
    if "--self-test" in pair or "--harness" in pair:
        run_in_own_firmware(out, pair)


def run_in_own_firmware(folder, pair):
    """`verify` calls neither the self-test nor the portable harness. Here the harness gets a line with no bytes."""
    blocks = ["arena", *["far"] * ("--fast-ram" in pair), *["state"] * ("state" in pair)]
    memory = ", ".join(f"&{block}" for block in blocks)
    lines = ['#include "net.h"', *(f"static net_{block}_t {block};" for block in blocks)]
    checks = [f"net_self_test({memory})"] * ("--self-test" in pair)
    if "--harness" in pair:
        lines += [
            '#include "net_harness.h"',
            "static int receive(void) { return -1; }",
            "static const net_harness_io_t io = {receive, 0, 0, 1};",
        ]
        checks.append(f"net_harness_poll(&io, {memory})")
    (folder / "main.c").write_text("\n".join([*lines, f"int main(void) {{ return {' || '.join(checks)}; }}\n"]))
    call(folder, "gcc", *WARNINGS, "-Isrc", "main.c", *sorted(folder.glob("src/*.c")), "-o", "main")
    call(folder, "./main")


@pytest.mark.parametrize("timing", [{"input_rows": True}, {"max_step": 3000}], ids=["rows", "steps"])
def test_all_that_combine_keep_to_their_stack(timing):
    check(model(True), cpu="cortex-m4", optimize="ram", fast_ram=200, **timing)


def test_the_examples_of_a_package_compile(tmp_path):
    options = {"input_rows": True, "fast_ram": 200, "harness": True, "package": "cmsis-pack"}
    mcucc.build(model(True), tmp_path, cpu="host", name="net", **options)
    call(tmp_path, "gcc", *WARNINGS, "-Isrc", "examples/main.c", *sorted(tmp_path.glob("src/*.c")), "-o", "main")
    assert call(tmp_path, "./main").startswith("net: ")
