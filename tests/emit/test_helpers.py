"""The header's inline functions."""

import re

import numpy as np
import pytest

import mcucc
from support import Net, tflm
from support.models import dense
from support.programs import DIGITS, WARNINGS, call, on_host, sources

TYPES = [("int8", 0.05, -7), ("int16", 0.001, 0), ("uint8", 0.25, 200)]


def passing_through():
    net = Net()
    for dtype, scale, zero_point in TYPES:
        source = net.input(dtype, (1, 4), scale, zero_point)
        net.add("RESHAPE", source, [4], output=net.tensor(dtype, (4,), scale, zero_point))
    return net


def test_quantize_and_dequantize(tmp_path):
    mcucc.build(passing_through().file(), tmp_path, name="net")
    halves = np.concatenate([(np.arange(-300, 300, 7) + 0.5) * scale for _, scale, _ in TYPES])
    reals = np.float32([*halves, 0, 0.124999993, 32.7669, 1e6, -1e6, 3e38, -3e38, np.inf, -np.inf])
    (tmp_path / "reals").write_bytes(reals.tobytes())
    lines = "".join(
        f'printf("%d %a ", net_input_{i}_quantize(x), (double)net_output_{i}_dequantize(net_input_{i}_quantize(x)));'
        for i in range(len(TYPES))
    )
    main = f"""int main(void) {{
        FILE *file = fopen("reals", "rb");
        for (float x; fread(&x, sizeof x, 1, file);) {{ {lines} }}
        return net_input_0_quantize(__builtin_nanf("")) != -128;
    }}"""
    words = on_host(tmp_path, main, "-fsanitize=undefined,float-cast-overflow", "-fno-sanitize-recover=all").split()
    for index, (dtype, scale, zero_point) in enumerate(TYPES):
        with np.errstate(over="ignore"):
            steps = np.float64(reals / np.float32(scale))
        wanted = np.clip(
            np.trunc(steps + np.copysign(0.5, steps)) + zero_point, np.iinfo(dtype).min, np.iinfo(dtype).max
        )
        assert list(map(int, words[2 * index :: 6])) == wanted.tolist()
        back = np.float32(wanted - zero_point) * np.float32(scale)
        assert list(map(float.fromhex, words[2 * index + 1 :: 6])) == back.tolist()


def test_a_float_model_has_the_same_helpers(tmp_path):
    file = dense().file()
    mcucc.build(file, tmp_path, name="net")
    main = """int main(void) {
        static net_arena_t arena;
        const float tie[] = {-1, 5, 5};
        for (int i = 0; i < NET_INPUT_0_ELEMENTS; i++) net_input_0(&arena)[i] = net_input_0_quantize((float)i);
        assert(net_run(&arena) == 0 && net_output_0_top_class(tie) == 1);
        printf("%d %f", net_top_class(&arena), (double)net_output_0_dequantize(net_output_0(&arena)[0]));
    }"""
    top, first = on_host(tmp_path, main).split()
    (wanted,) = tflm(file, [np.arange(8, dtype=np.float32).reshape(1, 1, 8)])
    assert int(top) == wanted.argmax() and float(first) == pytest.approx(wanted.flat[0], abs=1e-4)


def test_only_one_row_of_scores_has_a_top_class():
    assert "top_class" not in mcucc.build(dense(classes=1).file()).files["src/model.h"]
    net = Net()
    net.filtered("CONV_2D", net.input("int8", (1, 4, 4, 2)), (3, 1, 1, 2))
    header = mcucc.build(net.file()).files["src/model.h"]
    assert "model_output_0_top_class" in header and "model_top_class" not in header


def test_an_integer_model_needs_no_floating_point_code(tmp_path):
    mcucc.build(DIGITS, tmp_path, cpu="cortex-m0plus", name="net", self_test=True)
    (tmp_path / "main.c").write_text('#include "net.h"\nint top(net_arena_t *a) { return net_top_class(a); }\n')
    call(tmp_path, "arm-none-eabi-gcc", "-mcpu=cortex-m0plus", *WARNINGS, "-Isrc", "-c", "main.c", *sources(tmp_path))
    needed = call(tmp_path, "arm-none-eabi-nm", "--undefined-only", *tmp_path.glob("*.o"))
    assert "net_output_0" in needed and not re.search(r"__aeabi_(c?[fd]|u?[il]2)", needed)
