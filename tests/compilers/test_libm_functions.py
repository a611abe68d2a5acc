"""The functions that libm would otherwise supply, against NumPy, over the whole range of float."""

import numpy as np
import pytest

from support import Net, run


@pytest.mark.parametrize("cpu", ["host", "cortex-m0plus", "cortex-m4"])
def test_square_root_sine_cosine_and_remainder(cpu):
    rng = np.random.default_rng(0)
    any_bits = rng.integers(0, 2**32, 6000, dtype=np.uint32).view(np.float32)
    near_zeros = np.float32(np.arange(1000) * np.pi / 2)
    special = np.float32([np.inf, -np.inf, np.nan, -0.0, 1e-45, 3e-39, 16367173 * 2.0**72, np.finfo("f4").max])
    x = np.concatenate([any_bits, near_zeros, np.float32(rng.uniform(-7, 7, 2000)), special])
    y = rng.permutation(x)
    net = Net()
    first, second = net.input("float32", x.shape), net.input("float32", x.shape)
    net.outputs = [*(net.add(op, first) for op in ("SQRT", "SIN", "COS")), net.add("FLOOR_MOD", first, second)]

    root, sine, cosine, remainder = (each[0] for each in run(net, [x[None], y[None]], cpu=cpu).outputs)
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(root, np.sqrt(x))
        np.testing.assert_allclose(sine, np.sin(np.float64(x)), rtol=3e-7)
        np.testing.assert_allclose(cosine, np.cos(np.float64(x)), rtol=3e-7)
        np.testing.assert_array_equal(remainder, np.mod(x, y))
