"""Winograd's convolution against TFLM, in QEMU, and when a plan takes it."""

import numpy as np
import pytest

import mcucc
from mcucc.ir.step import Chain
from mcucc.plan import extra_scratch
from support import Net, check


def with_room_to_spare(net):
    """An early peak, which the later layers' scratch fits under."""
    x = net.filtered("CONV_2D", net.input("int8", (1, 64, 64, 1)), (24, 1, 1, 1))
    net.pooled("MAX_POOL_2D", x)
    return net


def winograd_count(program):
    return sum("winograd" in step.kernel.name for step in program.steps)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_shapes_with_odd_edges_and_every_way_through_the_loop(compiler, monkeypatch):
    monkeypatch.setattr(extra_scratch, "ALLOWED_SLOWDOWN", -100)  # also where it is slower
    net = with_room_to_spare(Net(seed=1))
    shapes = [(1, 1, 4, 4), (7, 15, 16, 7), (5, 7, 32, 6), (3, 3, 36, 8), (2, 8, 64, 5), (4, 38, 68, 4), (3, 2, 256, 4)]
    for index, (height, width, depth, filters) in enumerate(shapes):
        how = {
            "padding": ["SAME", "SAME", "VALID"][index % 3],
            "fused_activation_function": ["NONE", "RELU6"][index % 2],
        }
        net.filtered("CONV_2D", net.input("int8", (1, height, width, depth)), (filters, 3, 3, depth), **how)
    assert winograd_count(check(net, cpu="cortex-m4", compiler=compiler).program) == len(shapes)


def test_the_greatest_terms():
    net = with_room_to_spare(Net())
    signs = np.resize([1, -1, 1, 1, 1], (32, 1, 1, 1))
    weights = np.broadcast_to(np.where(signs > 0, 127, -128), (32, 3, 3, 32))
    source = net.input("int8", (1, 8, 8, 32), 1.0, 0)
    net.filtered_by("CONV_2D", source, weights, np.zeros(32), 2.0**-16, -128, padding="SAME")
    checkered = np.where(np.indices((1, 8, 8, 32))[1:3].sum(axis=0) % 2, 127, -128)
    frames = [np.zeros((3, 1, 64, 64, 1), np.int8), np.int8([checkered, checkered * 0 + 127, checkered * 0 - 128])]
    assert winograd_count(check(net, frames=frames, cpu="cortex-m4").program) == 1


def residual_net():
    net = Net(seed=3)
    x = net.filtered("CONV_2D", net.input("int8", (1, 61, 22, 1)), (16, 3, 3, 1), fused_activation_function="RELU")
    y = net.filtered("CONV_2D", net.filtered("CONV_2D", x, (16, 3, 3, 16)), (16, 3, 3, 16))
    net.filtered("CONV_2D", net.add("ADD", x, y), (4, 1, 1, 16), stride_h=2, stride_w=2)
    return net


def test_rows_streamed_through_rings():
    program = check(residual_net(), cpu="cortex-m4").program
    assert any(isinstance(each, Chain) and winograd_count(each) == 2 for each in program.instructions)


def test_it_gives_way_to_ram(tmp_path):
    def build(**options):
        return mcucc.build(residual_net().file(), tmp_path, cpu="cortex-m4", **options).program

    smallest = build(optimize="ram")
    assert winograd_count(smallest) == 0
    assert winograd_count(build(max_ram=smallest.ram_bytes + 1000)) == 0
