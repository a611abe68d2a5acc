"""The bounds of the generic kernels' shortcuts, against TFLM. test_other_sets.py has their random shapes."""

import itertools

import numpy as np

from support import Net, check


def test_runs_whose_sums_fill_16_bits():
    """Each pixel has the inputs that drive one filter to its least or greatest sum, beside a pixel of either kind."""
    net, frames = Net(seed=1), []
    for depth, largest in [(2, 128), (7, 128), (12, 86), (20, 64), (25, 50), (30, 52), (36, 44), (48, 20)]:
        weights = net.rng.integers(largest - 2, largest + 1, (5, depth)) * net.rng.choice([-1, 1], (5, depth))
        weights[0], weights[1] = -largest, largest
        weights = np.minimum(weights, 127)
        extremes = np.where(np.concatenate([weights, -weights]) > 0, 127, -128)
        frames.append(np.int8(list(itertools.product(extremes, repeat=2))).reshape(1, 1, 1, -1, depth))
        source = net.input("int8", frames[-1].shape[1:], 1.0, 0)
        net.filtered_by("CONV_2D", source, weights[:, None, None], np.zeros(5), 1 / (1.1 * depth * largest))
    kernels = check(net, cpu="rv32imc", frames=frames).kernels
    assert {f"r{length}" for length in (2, 3, 4, 5, 6)} <= {word for name in kernels for word in name.split("_")}


def test_each_form_of_scaling_on_both_sides_of_its_bounds():
    """Every channel's sum sweeps 256 values around a step of the output."""
    net, forms = Net(seed=2), []
    source = net.input("int8", (1, 16, 16, 1), 1.0, 0)
    for gain, steps, zero_point, function, form in [
        (2.0**-23, [-60, -1, 0, 60], 127, "NONE", "signed"),
        (2.0**-23, [-1, 0, 1, 62], -128, "NONE", "short"),
        (2.0**-23, [-1, 0, 1, 64], -128, "NONE", "full"),
        (0.4999, [-3, 0, 1, 50], 9, "NONE", "signed"),
        (0.5, [-3, 0, 1, 50], 9, "NONE", "full"),
        (0.9999, [-3, 0, 1, 50], 9, "RELU", "short"),
        (1.0, [-3, 0, 1, 50], 9, "RELU", "full"),
    ]:
        # Large weights meet a second input that is always 0, so that no channel is a mere threshold.
        wide = net.input("int8", (1, 16, 16, 1 + 300 * (gain < 0.1)), 1.0, 0) if gain < 0.1 else source
        weights = np.full((4, 1, 1, wide.shape[3]), 127)
        weights[..., 0] = 1
        bias = (np.array(steps) + 0.5) / gain
        net.filtered_by("CONV_2D", wide, weights, bias, gain, zero_point, fused_activation_function=function)
        forms.append(form)
    frames = [np.zeros((1, *each.shape), np.int8) for each in net.inputs]
    for frame in frames:
        frame[..., 0] = np.arange(-128, 128).reshape(16, 16)
    kernels = [name for name in check(net, frames=frames).kernels if name.startswith("generic")]
    found = [next((form for form in ("signed", "full") if form in name), "short") for name in kernels]
    assert sorted(found) == sorted(forms)


def test_a_last_block_with_a_routine_of_its_own():
    net = Net(seed=3)
    net.filtered("CONV_2D", net.input("int8", (1, 1, 19, 200)), (128, 1, 1, 200))
    net.filtered("CONV_2D", net.input("int8", (1, 1, 21, 32)), (128, 3, 3, 32))
    assert sum("_t2_" in name or "_t4_" in name for name in check(net, cpu="rv32imc").kernels) == 2
