"""-ffast-math and its parts change no integer result, and no build needs libm, which `run` never links."""

import numpy as np
import pytest

import mcucc
from support import Net, run
from support.programs import call

SCALE, ZERO_POINT = np.float32(0.02), 3
SPECIAL = np.float32([np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0, 3e38, -3e38])
# Every second one is half way between two steps of SCALE, give or take the rounding to a float.
HUNDREDTHS = np.float32(np.arange(-300, 300) / 100)
RELATIONS = {
    "EQUAL": np.equal,
    "NOT_EQUAL": np.not_equal,
    "LESS": np.less,
    "LESS_EQUAL": np.less_equal,
    "GREATER": np.greater,
    "GREATER_EQUAL": np.greater_equal,
}
FUNCTIONS = {"EXP": np.exp, "LOG": np.log, "SIN": np.sin, "COS": np.cos, "TANH": np.tanh}
EXACT_FUNCTIONS = {"FLOOR": np.floor, "CEIL": np.ceil, "ROUND": np.rint, "SQRT": np.sqrt}


def round_half_away(values):
    return np.trunc(np.float64(values) + np.copysign(0.5, values))


def quantized(values):
    """NaN gives the least value."""
    return np.int8(np.clip(np.nan_to_num(round_half_away(values / SCALE), nan=-999) + ZERO_POINT, -128, 127))


def first_greatest(row):
    """As TFLM scans a row: a NaN never replaces the best so far, and nothing replaces a NaN."""
    return 0 if np.isnan(row[0]) else np.nanargmax(row)


@pytest.fixture(scope="module")
def case():
    """A model, its input, and what NumPy gives for each output: those that must be exact, then the others."""
    net, rng = Net(), np.random.default_rng(0)
    values = np.concatenate([HUNDREDTHS, *(rng.permutation(SPECIAL) for _ in range(8))]).reshape(-1, 4)
    others = np.concatenate([HUNDREDTHS, np.repeat(SPECIAL, 8)]).reshape(-1, 4)
    whole = np.float32(np.arange(-400, 400) * 41).reshape(1, 20, 40, 1)
    columns = np.repeat(np.float32(np.arange(1, 21)), 41).reshape(1, 20, 41, 1)
    frames = [values, others, whole, columns]
    x, y, multiples, image = (net.input("float32", each.shape) for each in frames)
    booleans, integers = net.tensor("bool"), net.tensor("int32")
    fake = {"min": -1.0, "max": 4.1, "num_bits": 8, "narrow_range": False}
    step = (np.float32(4.1) + np.float32(1)) / np.float32(255)
    low, high = np.float32(-50) * step, np.float32(205) * step
    with np.errstate(all="ignore"):
        faked = np.float32(round_half_away((np.clip(values, low, high) - low) * (1 / step))) * step + low
        exact = {
            net.add("QUANTIZE", x, like=net.tensor("int8", (), SCALE, ZERO_POINT)): quantized(values),
            net.add("CAST", x, like=integers): np.int32(np.where(np.abs(values) < 2**31, values, -(2**31))),
            net.add("CAST", x, like=booleans): values != 0,
            net.add("CAST", net.add("DIV", multiples, [41.0]), like=integers): np.int32(whole / 41),
            net.add("FLOOR_DIV", multiples, [41.0]): whole / 41,
            net.add("FLOOR_MOD", multiples, [7.0]): whole % 7,
            net.add("MEAN", image, [2]): columns[:, :, 0],
            net.pooled("AVERAGE_POOL_2D", image, (1, 41)): columns[:, :, 0],
            net.pooled("L2_POOL_2D", image, (1, 41)): columns[:, :, 0],
            net.pooled("MAX_POOL_2D", image, (1, 41)): columns[:, :, 0],
            net.add("FAKE_QUANT", x, **fake): faked,
            net.add("SIGN", x): np.float32(values > 0) - (values < 0),
            net.add("RELU", x): np.maximum(values, 0),
            net.add("MAXIMUM", x, y): np.where(values > others, values, others),
            net.add("ARG_MAX", x, 1, like=integers): np.array([first_greatest(row) for row in values]),
            net.add("REDUCE_MAX", image, [2]): columns[:, :, 0],
            net.add("BUCKETIZE", x, like=integers, boundaries=[-1.0, 0.5]): np.searchsorted([-1, 0.5], values, "right"),
            **{net.add(op, x, y, like=booleans): relation(values, others) for op, relation in RELATIONS.items()},
            **{net.add(op, x): function(values) for op, function in EXACT_FUNCTIONS.items()},
        }
        close = {net.add(op, x): np.float32(function(np.float64(values))) for op, function in FUNCTIONS.items()}
    net.outputs = [*exact, *close]
    return net, [each[None] for each in frames], list(exact.values()), list(close.values())


@pytest.mark.parametrize(
    ("cpu", "compiler", "flags"),
    [
        ("host", "clang", "-Ofast"),
        ("cortex-m0plus", "gcc", "-O0"),
        ("cortex-m0plus", "clang", "-ffast-math"),
        ("cortex-m4", "gcc", "-ffast-math"),
        ("cortex-m4", "gcc", "-Os -ffp-contract=fast -freciprocal-math -ffinite-math-only"),
        ("cortex-m4", "clang", "-O0"),
        ("cortex-m4", "clang", "-O3 -ffp-contract=fast -freciprocal-math"),
        ("cortex-m7", "clang", "-Ofast"),
        ("cortex-m55", "gcc", "-Ofast -flto"),
        ("cortex-m55", "clang", "-Ofast"),
    ],
)
def test_floats_decide_the_same_integers(case, cpu, compiler, flags):
    net, frames, exact, close = case
    outputs = run(net, frames, cpu=cpu, compiler=compiler, flags=flags.split()).outputs
    producers = net.graph().producers()
    for index, (tensor, got, wanted) in enumerate(zip(net.outputs, outputs, exact + close, strict=True)):
        tolerance = 0 if index < len(exact) else 1e-6
        np.testing.assert_allclose(got.ravel() * 1.0, wanted.ravel() * 1.0, tolerance, err_msg=producers[tensor].op)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_the_headers_quantize_function_rounds_the_same(tmp_path, compiler):
    net = Net()
    net.add("RELU", net.input("int8", (4,), SCALE, ZERO_POINT))
    mcucc.build(net.file(), tmp_path, name="net")
    values = np.concatenate([HUNDREDTHS, SPECIAL])
    (tmp_path / "values").write_bytes(values.tobytes())
    (tmp_path / "main.c").write_text("""#include <stdio.h>
        #include "src/net.h"
        int main(void) {
            FILE *file = fopen("values", "rb");
            for (float x; fread(&x, sizeof x, 1, file);) printf("%d ", net_input_0_quantize(x));
        }""")
    call(tmp_path, compiler, "-Ofast", "main.c", "-o", "main")
    with np.errstate(all="ignore"):
        assert list(map(int, call(tmp_path, "./main").split())) == quantized(values).tolist()
