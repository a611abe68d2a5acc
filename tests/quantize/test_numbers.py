"""Rounding and ranges, on arrays."""

import itertools

import numpy as np
import pytest

from mcucc.formats.data.scaling import real_range
from mcucc.ir import DType, Tensor
from mcucc.quantize.matrices import as_matrices, patches
from mcucc.quantize.narrow_layers import choose_wide
from mcucc.quantize.rounding import Moments, round_weights
from mcucc.quantize.scales import Spread, Tail, covering
from support import Net, litert


@pytest.mark.parametrize(
    ("op", "shape", "options"),
    [
        ("CONV_2D", (6, 3, 2, 4), {"stride_h": 2, "dilation_w_factor": 2}),
        ("CONV_2D", (6, 2, 3, 2), {"padding": "VALID", "stride_w": 3}),
        ("DEPTHWISE_CONV_2D", (1, 3, 3, 8), {"stride_h": 2, "stride_w": 2}),
        ("FULLY_CONNECTED", (5, 8), {}),
    ],
)
def test_patches_times_weights_are_the_layers_output(op, shape, options):
    net = Net()
    net.filtered(op, net.input("float32", (2, 7, 8, 4)), shape, **options)
    (layer,), frames = net.nodes, np.float32(net.rng.normal(size=(3, 2, 7, 8, 4)))
    products = (
        np.concatenate(list(patches(layer, frames, 10_000)), axis=1) @ as_matrices(layer, layer.inputs[1].value).mT
    )
    (wanted,) = litert(net.file(), [frames])
    np.testing.assert_allclose(
        products.transpose(1, 0, 2).reshape(wanted.shape) + layer.inputs[2].value, wanted, atol=1e-4
    )


@pytest.mark.parametrize("dtype", [DType.INT8, DType.INT4], ids=str)
def test_rounding_errors_cancel_on_correlated_inputs(dtype):
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(2, 2000, 4)) @ rng.normal(size=(2, 4, 24)) + rng.normal(3, 0.1, (2, 2000, 24))
    weights, moments = rng.normal(size=(2, 6, 24)), Moments.of((each, each) for each in np.split(inputs, 2, axis=1))

    def errors(cancels):
        rounded = round_weights(weights, dtype, np.zeros((2, 6)), moments, cancels=cancels, is_per_channel=True)
        assert max(dtype.limits[0], -127) <= rounded.steps.min() and rounded.steps.max() <= dtype.limits[1]
        return inputs @ (rounded.steps * rounded.scales[..., None] - weights).mT + rounded.bias_change[:, None]

    assert errors(True).std() < 0.6 * errors(False).std()
    assert np.abs(errors(True).mean(axis=1)).max() < 1e-6


def test_a_range_holds_its_ends_and_zero():
    for (low, high), dtype in itertools.product(
        [(-1, 3), (2, 5), (-7, -6), (-1e-4, 9), (0, 0)], (DType.INT8, DType.INT16)
    ):
        first, last = real_range(Tensor("", dtype, (), covering(low, high, dtype)))
        assert first <= min(low, 0) + 1e-6 and max(high, 0) - 1e-6 <= last and last - first <= 2.1 * max(-low, high, 1)


def test_a_long_tail_is_clipped_and_a_hard_limit_is_kept():
    def top(values):
        return Spread(Tail.of(-values, np.inf), Tail.of(values, np.inf), values.size).best_range(DType.INT8, 1)[1]

    values = np.random.default_rng(0).exponential(size=(100, 20_000))
    assert np.quantile(values, 0.999) < top(values) < 0.9 * values.max()
    assert top(values.clip(0, 3)) == 3


def test_the_layers_that_stay_int8_save_the_most_noise():
    rng = np.random.default_rng(0)
    losses = {Tensor("", DType.FLOAT32, (int(size),)): rng.random() for size in rng.integers(10, 400, 9)}
    room = (sum(each.size for each in losses) + 50) / 4 - 50
    choices = (each for count in range(10) for each in itertools.combinations(losses, count))
    fitting = (each for each in choices if sum(weights.size for weights in each) <= room)
    assert choose_wide(losses, 50) == set(max(fitting, key=lambda each: sum(map(losses.get, each))))
