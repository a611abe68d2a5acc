"""Tight plans give TFLM's bits: on the host with undeclared bytes poisoned, and in QEMU within the stack allowance."""

import pytest

from mcucc.ir.step import Chain
from support import Net, check
from support.random_graphs import random_cnn

CPUS = ["host", "cortex-m0plus", "cortex-m4", "cortex-m55"]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("cpu", CPUS)
def test_random_graphs_in_the_least_ram(cpu, seed):
    check(random_cnn(500 + 10 * CPUS.index(cpu) + seed, blocks=6, side=28), cpu=cpu, optimize="ram")


@pytest.mark.parametrize("cpu", CPUS)
def test_a_residual_network_streams_from_its_input_to_its_pool(cpu):
    net = Net(seed=3)
    x = net.filtered("CONV_2D", net.input("int8", (1, 41, 14, 1)), (16, 3, 3, 1))
    y = net.filtered("DEPTHWISE_CONV_2D", net.filtered("CONV_2D", x, (24, 1, 1, 16)), (1, 5, 5, 24))
    x = net.add("ADD", x, net.filtered("CONV_2D", y, (16, 1, 1, 24)))
    x = net.filtered("CONV_2D", x, (48, 3, 3, 16), stride_h=2, stride_w=2)
    net.add("MEAN", net.filtered("CONV_2D", x, (96, 1, 1, 48)), [1, 2])
    program = check(net, cpu=cpu, optimize="ram").program
    assert isinstance(program.instructions[0], Chain)
    assert program.arena_bytes < 41 * 14 * 16


@pytest.mark.parametrize("cpu", CPUS)
def test_layers_overlap_and_move(cpu):
    net = Net(seed=4)
    x = net.input("int8", (1, 21, 9, 23))
    for _ in range(6):
        x = net.filtered("CONV_2D", x, (23, 3, 3, 23))
    result = check(net, cpu=cpu, optimize="ram")
    assert "move" in result.kernels
    assert result.program.arena_bytes < 2 * x.nbytes
