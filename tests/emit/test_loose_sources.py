"""The files of src/, with nothing but a compiler."""

import re

import pytest
from elftools.elf.elffile import ELFFile

import mcucc
from support import Net, check, random_frames, tflm
from support.models import stateful, streamed
from support.programs import CXX_WARNINGS, DIGITS, EXAMPLE, WARNINGS, call, on_host, sources

EVERYTHING = {"stepwise": True, "self_test": True, "labels": list("abcd"), "weights_section": ".external"}
CLANG = ["clang", "--target=arm-none-eabi", "-ffreestanding"]


def flags(cpu):
    return ["-mthumb", f"-mcpu={cpu}", *["-mfloat-abi=hard"] * (cpu == "cortex-m55")]


@pytest.mark.parametrize("cpu", ["cortex-m0plus", "cortex-m4", "cortex-m55"])
def test_every_file_compiles_with_cpu_flags_alone(tmp_path, cpu):
    build = mcucc.build(streamed().file(), tmp_path, cpu=cpu, name="net", optimize="ram", **EVERYTHING)
    call(tmp_path, *CLANG, *flags(cpu), *WARNINGS, "-c", *sources(tmp_path))
    call(tmp_path, "arm-none-eabi-gcc", *flags(cpu), *WARNINGS, "-c", *sources(tmp_path))

    symbols = [line.split()[-2:] for line in call(tmp_path, "arm-none-eabi-nm", *tmp_path.glob("*.o")).splitlines()]
    kinds = [(kind, name) for kind, name in (each for each in symbols if len(each) == 2)]
    assert all(name.startswith("net_") for kind, name in kinds if kind in "TR")
    assert not [name for kind, name in kinds if kind in "bBdDC"], "writable globals"
    assert all(re.match("net_|__aeabi_|__gnu_|mem(cpy|set)$", name) for kind, name in kinds if kind == "U")

    with (tmp_path / "net.o").open("rb") as file:
        elf = ELFFile(file)
        assert elf.get_section_by_name(".external").data_size >= build.weight_bytes

    for path, text in build.files.items():
        assert re.search("Apache(-2.0| License)", text[:200])
        assert not path.startswith("src/") or path.startswith("src/net")
        assert not path.endswith(".h") or re.search(r"\A.*\n#ifndef NET_", text)


@pytest.mark.parametrize("name", ["layer", "mcucc", "NET"])
def test_names_that_the_generated_code_uses_too(command, name):
    done = command("verify", DIGITS, "--cpu", "host", "--name", name, "--stepwise", "--labels", EXAMPLE / "labels.txt")
    assert done.status == 0, done.err


def test_unoptimised_code_gives_the_same_bits():
    check(streamed(), cpu="cortex-m4", optimize="ram", flags=["-O0"])


@pytest.mark.parametrize(
    ("cpu", "compiler"),
    [
        ("cortex-m4", ["arm-none-eabi-gcc"]),
        ("cortex-m4", ["arm-none-eabi-gcc", *flags("cortex-m3")]),
        ("cortex-m4", ["gcc"]),
        ("cortex-m3", [*CLANG, *flags("cortex-m0")]),
        ("cortex-m0plus", ["arm-none-eabi-gcc", "-mcpu=cortex-a7"]),
        ("cortex-m55", ["arm-none-eabi-gcc", *flags("cortex-m33")]),
        ("cortex-m55", ["arm-none-eabi-gcc", "-mcpu=cortex-m55", "-mfloat-abi=soft"]),
    ],
)
def test_wrong_cpu_flags_name_the_right_ones(tmp_path, cpu, compiler):
    mcucc.build(DIGITS, tmp_path, cpu=cpu)
    for source in sources(tmp_path):
        first = re.search("error:.*", call(tmp_path, *compiler, "-E", source, "-o", "out", status=1))[0]
        assert f"model is for {cpu}. Compile it with -mcpu={cpu}" in first


@pytest.mark.parametrize(("target", "message"), [("avr", "32 bits"), ("armeb-none-eabi", "little-endian")])
def test_portable_code_names_the_cpus_that_it_cannot_serve(tmp_path, target, message):
    mcucc.build(DIGITS, tmp_path)
    preprocess = ["clang", f"--target={target}", "-ffreestanding", "-E", "src/model.c", "-o", "out"]
    assert message in call(tmp_path, *preprocess, status=1)


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_headers_are_clean_as_cpp(tmp_path, compiler):
    mcucc.build(stateful().file(), tmp_path / "a", name="a", stepwise=True)
    mcucc.build(DIGITS, tmp_path / "b", name="b", labels=EXAMPLE / "labels.txt")
    (tmp_path / "main.cpp").write_text('#include "a/src/a.h"\n#include "b/src/b.h"\na_cursor_t cursor = {};\n')
    call(tmp_path, compiler, "-std=c++11", *CXX_WARNINGS, "-DA_HOOKS", "-fsyntax-only", "main.cpp")


def test_hooks_see_each_layer_and_cost_nothing_unless_defined(tmp_path):
    net = streamed()
    frames = random_frames(net.inputs, 1)
    mcucc.build(net.file(), tmp_path, name="net", optimize="ram")
    main = f"""
    void net_layer_begin(int layer) {{ assert(layer >= 0 && layer < NET_LAYER_COUNT); }}
    void net_layer_end(int layer, const void *output, size_t bytes) {{
        for (size_t i = 0; layer == 1 && i < bytes; i++) printf("%d ", ((const int8_t *)output)[i]);
    }}
    int main(void) {{
        static net_arena_t arena;
        static const int8_t input[] = {{{str(frames[0].ravel().tolist())[1:-1]}}};
        memcpy(net_input_0(&arena), input, sizeof input);
        return net_run(&arena);
    }}"""
    seen = list(map(int, on_host(tmp_path, main, "-DNET_HOOKS").split()))
    net.nodes, net.outputs = net.nodes[:2], None
    assert seen == tflm(net.file(), frames)[0].ravel().tolist()
    assert "net_layer_" not in call(tmp_path, "gcc", "-E", "src/net.c")


def test_names_stay_text_in_comments(tmp_path):
    net = Net()
    for name in ("*/ #error", "ends in \\", "??/", "/* two\nlines", "Möwe \u202e", "ends in *"):
        source = net.input("int8", (2,))
        source.name = name
        net.add("RESHAPE", source, [2], output=net.tensor("int8", (2,), source.scale, source.zero_point))
    mcucc.build(net.file(), tmp_path, name="net")
    assert on_host(tmp_path, 'int main(void) { printf("%d", NET_INPUT_COUNT + NET_INPUT_5_BYTES); }') == "8"
