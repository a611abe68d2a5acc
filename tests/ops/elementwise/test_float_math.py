"""runtime_c/portable/core/float_math.h against NumPy in double, over the whole range of float."""

import math

import numpy as np

from support import Net, run

SPECIAL = [0.0, np.inf, 0.5, 1, 1.5, 2.5, 0.49999997, 8388607.5, 2**23 + 1, 2**31, 88.7, 88.8, 103.9, 1e-45, np.nan]
FUNCTIONS = {
    "FLOOR": (np.floor, 0),
    "CEIL": (np.ceil, 0),
    "ROUND": (np.rint, 0),
    "ABS": (np.abs, 0),
    "EXP": (np.exp, 4e-7),
    "LOG": (np.log, 4e-7),
    "TANH": (np.tanh, 8e-7),
    "LOGISTIC": (lambda x: np.where(x <= -80, 0, 1 / (1 + np.exp(-x))), 6e-6),
    "ELU": (lambda x: np.where(x < 0, np.expm1(x), x), 6e-7),
    "ATAN2": (np.arctan2, 8e-7),
    "POW": (np.power, 2e-5),
}


def test_functions_are_accurate_to_their_own_size():
    net, rng = Net(), np.random.default_rng(0)
    magnitudes = np.concatenate([SPECIAL, np.geomspace(1e-44, 3e38, 3000), rng.uniform(0, 20, 3000), np.arange(40)])
    first = np.float32([*magnitudes, *-magnitudes])
    second = np.where(np.isfinite(first), rng.permutation(first), np.float32(3))
    second[~np.isfinite(second)] = -2
    x, y = net.input("float32", first.shape), net.input("float32", first.shape)
    for op, (function, _) in FUNCTIONS.items():
        net.add(op, *(x, y)[: getattr(function, "nin", 1)])
    net.add("GELU", x)
    net.add("DEQUANTIZE", net.input("float16", (65536,)), like=x)
    halves = np.arange(65536, dtype=np.uint16).view(np.float16)
    *results, gelu, widened = (each[0] for each in run(net, [first[None], second[None], halves[None]]).outputs)

    with np.errstate(all="ignore"):
        for got, (op, (function, error)) in zip(results, FUNCTIONS.items(), strict=True):
            expected = np.float32(function(*np.float64([first, second])[: getattr(function, "nin", 1)]))
            np.testing.assert_allclose(got, expected, rtol=error, atol=1e-37 if error else 0, err_msg=op)
        np.testing.assert_array_equal(widened, np.float32(halves))
    near = np.abs(first) < 20
    np.testing.assert_allclose(gelu[near], [v * math.erfc(-v / 2**0.5) / 2 for v in first[near].tolist()], 1e-6, 1e-6)
