"""What a firmware review looks for: short lines and names, named buffers, and where the code came from."""

import re
import subprocess
from dataclasses import replace
from importlib import metadata

import pytest

import mcucc
from mcucc.emit.library import LONGEST_VARIANT, KernelClash, Library
from mcucc.emit.wrapping import within_columns
from mcucc.ir.step import Kernel
from support import Net, check, litert
from support.models import stateful, streamed
from support.programs import DIGITS, REPOSITORY, WARNINGS, call, on_host, sources
from support.random_graphs import random_cnn

LONG_NAME = "keyword_spotting_model_for_the_kitchen_2"
LABELS = ['a "long" label, /* with \\ all */ sorts?? ' * 12, "猫" * 90, "x" * 400, "/*"]


def long_lines(files):
    texts = {path: text for path, text in files.items() if isinstance(text, str)}
    return [(path, line) for path, text in texts.items() for line in text.split("\n") if len(line.encode()) > 120]


@pytest.mark.parametrize("cpu", ["host", "cortex-m0", "cortex-m4", "cortex-m55"])
def test_no_line_of_any_network_is_too_long(cpu):
    for seed in range(2):
        net = random_cnn(seed)
        for node in net.nodes:
            node.outputs[0].name += "/model/batch_normalization;層" * 20
        build = mcucc.build(net.file(), cpu=cpu, name=LONG_NAME, optimize=["speed", "ram"][seed % 2], stepwise=seed > 0)
        assert not long_lines(build.files)


@pytest.mark.parametrize("package", ["arduino", "platformio", "zephyr", "cmsis-pack"])
def test_no_line_of_a_package_is_too_long(package):
    build = mcucc.build(stateful().file(), cpu="cortex-m0plus", name=LONG_NAME, package=package, self_test=True)
    assert not long_lines(build.files)


def test_every_kernel_source_is_the_same_program_once_its_lines_are_broken():
    def tokens(text):
        return re.findall(r"\w+|\S", re.sub(r"/\*.*?\*/|\\\n", " ", text, flags=re.DOTALL))

    for file in REPOSITORY.glob("runtime_c/**/*.[hS]"):
        text = re.sub(r"\bmcucc(?=_)|\bMCUCC(?=_)|\$kernel", LONG_NAME, file.read_text())
        broken = within_columns(text, is_assembly=file.suffix == ".S")
        assert not long_lines({file: broken})
        assert tokens(broken.replace('"', "")) == tokens(text.replace('"', "")), file


def test_long_labels_and_names_compile_and_stay_whole(tmp_path):
    build = mcucc.build(streamed().file(), tmp_path, name=LONG_NAME, labels=LABELS, stepwise=True, self_test=True)
    assert not long_lines(build.files)
    (tmp_path / "src/net.h").write_text(f'#include "{LONG_NAME}.h"\n')
    printed = on_host(tmp_path, f"int main(void) {{ for (int i = 0; i < 4; i++) puts({LONG_NAME}_label(i)); }}")
    assert printed.splitlines() == list(build.program.labels) and len(printed) > 900


@pytest.mark.parametrize("cpu", ["cortex-m0", "cortex-m4"])
def test_a_long_name_gives_the_same_machine_code(tmp_path, cpu):
    for name in ("net", LONG_NAME):
        mcucc.build(streamed().file(), tmp_path / name, cpu=cpu, name=name, single_file=True)
        link = ["-nostdlib", "-r", "-O1", *sources(tmp_path / name), "-o", f"{name}.o"]
        call(tmp_path, "arm-none-eabi-gcc", f"-mcpu={cpu}", "-mthumb", *WARNINGS, *link)
    sizes = call(tmp_path, "arm-none-eabi-size", "net.o", f"{LONG_NAME}.o").splitlines()
    assert sizes[1].split()[:3] == sizes[2].split()[:3]


def test_a_build_states_its_version_model_and_options(tmp_path):
    (tmp_path / "names.txt").write_text("\n".join("abcdefghij"))
    build = mcucc.build(DIGITS, tmp_path, name="net", labels=tmp_path / "names.txt", stepwise=True, max_ram="2k")
    main = "int main(void) { puts(NET_MCUCC_VERSION); puts(NET_MODEL_SHA256); puts(NET_BUILD_OPTIONS); }"
    digest = subprocess.check_output(["sha256sum", DIGITS], text=True).split()[0]
    options = "--cpu host --name net --optimize speed --stepwise --max-ram 2048 --labels FILE"
    assert on_host(tmp_path, main).splitlines() == [metadata.version("mcucc"), digest, options]
    comment = re.search(r"/\* Built by.*?\*/", build.files["src/net.h"], re.DOTALL)[0]
    assert digest in comment and options in comment
    assert (tmp_path / "LICENSE-mcucc.txt").read_text() == (REPOSITORY / "LICENSE").read_text()
    assert not [path for path, text in build.files.items() if str(tmp_path) in text or "digits.tflite" in text]


def test_buffers_have_names_and_copies_have_reasons():
    code = mcucc.build(stateful().file(), name="net").files["src/net.c"]
    assert not re.search(r"(ARENA|STATE)\(\d", code)
    assert re.search(r"VARIABLE_0 = 0, +/\* 24 bytes: int8\[1,24\]", code)
    layers = re.findall(r"/\* Layer \d+, .*?AFTER", code, re.DOTALL)
    copies = [layer for layer in layers if "net_copy(" in layer]
    assert copies and all(layer.count("/*") == 2 for layer in copies)
    assert "Keeps the value in the state" in copies[-1]


def test_composed_kernels_get_short_and_distinct_names():
    library = Library("net")
    variants = [f"float_lstm_cells_tanh_assembly_f32_x8_product_assembly_f32_x{lanes}" for lanes in (4, 8)]
    names = [library.function(Kernel("portable/recurrent/recurrent", variant)) for variant in variants * 2]
    assert names == ["net_recurrent_float_lstm_v1", "net_recurrent_float_lstm_v2"] * 2


def test_a_kernel_finds_the_helpers_of_one_whose_name_is_cut_short():
    net = Net()
    net.add("BATCH_MATMUL", net.input("int16", (2, 3, 8)), net.input("int16", (2, 8, 4)))
    assert any(len(name) > len("matmul_") + LONGEST_VARIANT for name in check(net, litert, tolerance=1).kernels)


def test_two_kernels_of_one_name_are_refused():
    library, kernel = Library("net"), Kernel("portable/core/matches", "s8", {"T": "mcucc_s8", "Wide": "int64_t"})
    assert library.use(kernel) == library.use(replace(kernel, stack=1))
    with pytest.raises(KernelClash, match="matches_s8"):
        library.use(replace(kernel, bindings={"T": "mcucc_u8", "Wide": "int64_t"}))


def test_a_model_without_layers_compiles(tmp_path):
    net = Net()
    net.outputs = [net.input("int8", (4,))]
    mcucc.build(net.file(), tmp_path, name="net", single_file=True)
    assert on_host(tmp_path, "int main(void) { static net_arena_t arena; return net_run(&arena); }") == ""
