"""With `max_step`, NAME_run is a loop around NAME_step, so `check` tests every way of cutting a layer."""

import re

import pytest

import mcucc
from benchmarks.steps import MOST_OVER_BOUND, measure_steps
from mcucc.estimate.pauses import calls_of
from mcucc.plan.step_bound import COPY_IN_PIECES
from mcucc.util.sizes import parse_cycles
from support import Net, check
from support.graphs import assign, handle, read
from support.models import dense


def long_layers():
    """Each of its branches needs another way of cutting."""
    net = Net(seed=8)
    image = net.input("int8", (1, 4, 24, 16))
    net.filtered("CONV_2D", image, (22, 1, 3, 16), fused_activation_function="RELU6")
    net.filtered("DEPTHWISE_CONV_2D", image, (1, 5, 5, 32), depth_multiplier=2)
    net.filtered("FULLY_CONNECTED", image, (42, 1536), per_channel=False)
    net.filtered("CONV_2D", net.input("int8", (5, 4, 4, 8)), (8, 3, 3, 8))
    net.filtered("FULLY_CONNECTED", net.input("float32", (1, 200)), (50, 200))
    before, now = handle(net, "before"), net.input("int8", (1, 30_001), 0.02, 0)
    outputs = [node.output for node in net.nodes if node.op != "VAR_HANDLE"]
    net.outputs = [*outputs, read(net, before, now)]
    assign(net, before, now)
    return net


def residual():
    """Its 3x3 convolutions take Winograd's kernel, with an odd number of tiles, and a narrow activation in one."""
    net = Net(seed=9)
    x = net.filtered("CONV_2D", net.input("int8", (1, 21, 13, 4)), (64, 1, 1, 4))
    x = net.filtered("CONV_2D", net.filtered("CONV_2D", x, (16, 1, 1, 64)), (16, 3, 3, 16))
    narrow = net.tensor("int8", (), 0.05, -20)
    net.filtered("CONV_2D", x, (18, 3, 3, 16), like=narrow, fused_activation_function="RELU6")
    return net


@pytest.mark.parametrize(("cpu", "bound"), [("host", 40_000), ("cortex-m4", 16_000)])
def test_every_way_of_cutting(cpu, bound):
    program = check(long_layers(), cpu=cpu, max_step=bound).program
    assert max(cycles for _, cycles in calls_of(program)) <= bound
    assert program.chains and any(step.batches > 1 and step.pauses for step in program.steps)
    assert COPY_IN_PIECES in [step.kernel for step in program.steps]
    layers = [step.origins[0].label for step in program.steps if step.macs]
    assert all(layers.count(name) > 1 for name in layers if "FULLY" in name or "DEPTHWISE" in name)


@pytest.mark.parametrize("optimize", ["speed", "ram"])
def test_steps_keep_to_the_bound_on_the_meter(tmp_path, optimize):
    (model := tmp_path / "model.tflite").write_bytes(residual().file())
    assert 10_000 < measure_steps(model, "cortex-m4", optimize, 25_000).longest <= (1 + MOST_OVER_BOUND) * 25_000


def test_a_move_goes_backwards_in_pieces():
    net = Net(seed=10)
    x = net.input("int8", (1, 40, 8, 16))
    for _ in range(4):
        x = net.pooled("MAX_POOL_2D", net.add("PAD", x, [[0, 0], [1, 0], [0, 0], [0, 0]], like=x), (2, 1))
    program = check(net, optimize="ram", max_step=9_000).program
    moves = [step for step in program.steps if step.kernel == COPY_IN_PIECES]
    assert any(0 < program.address(step.writes[0])[1] - program.address(step.reads[0])[1] < 5120 for step in moves)


def test_the_least_bound_that_a_refusal_names_is_possible_and_the_least():
    model = residual().file()
    (reason,) = mcucc.inspect(model, max_step=100).reasons
    least = int(re.search(r"CONV_2D #\d cannot be cut .* --max-step (\d+)\.$", reason)[1])
    mcucc.build(model, cpu="cortex-m4", max_step=least)
    with pytest.raises(mcucc.BudgetError, match=f"--max-step {least}"):
        mcucc.build(model, cpu="cortex-m4", max_step=least - 1)


def test_inspect_gives_the_longest_step():
    report = mcucc.inspect(residual().file(), max_step="25k")
    assert 10_000 < report.longest_step <= 25_000 and f"{report.longest_step:,} cycles, of 25,000" in str(report)


def test_a_loose_bound_changes_no_layer():
    plain, bounded = (mcucc.build(dense().file(), cpu="host", **each) for each in ({}, {"max_step": "1M"}))
    assert bounded.arena_bytes == plain.arena_bytes and len(bounded.program.steps) == len(plain.program.steps)


def test_cycles_as_people_write_them():
    assert {parse_cycles("", each) for each in ("100000", "100k", "100,000", "0.1M", "1e5", "100 K")} == {100_000}
    for text in ("0", "-5", "1ms", ""):
        with pytest.raises(mcucc.UsageError, match="no number of cycles"):
            parse_cycles("--max-step", text)
