"""`--single-file`: the same code in NAME.h, NAME.c and NAME_kernels.S."""

import pytest
from elftools.elf.elffile import ELFFile

import mcucc
from support import Net, check
from support.models import stateful, streamed
from support.programs import DIGITS, WARNINGS, call, on_host, sources
from support.random_graphs import random_cnn

COMPILERS = [["arm-none-eabi-gcc"], ["clang", "--target=arm-none-eabi"]]


def functions(folder, compiler, cpu):
    """The machine code of each function of the assembly files."""
    flags = ["-mthumb", f"-mcpu={cpu}", *["-mfloat-abi=hard"] * (cpu == "cortex-m55")]
    call(folder, *compiler, *flags, "-Werror", "-c", *folder.glob("src/*.S"))
    code = {}
    for path in folder.glob("*.o"):
        with path.open("rb") as file:
            code |= {each.name: each.data() for each in ELFFile(file).iter_sections() if each.name.startswith(".text.")}
    return code


@pytest.mark.parametrize("cpu", ["cortex-m0plus", "cortex-m4", "cortex-m55"])
def test_joined_assembly_is_the_same_machine_code(tmp_path, cpu):
    for seed, net in enumerate([random_cnn(1), random_cnn(2)]):
        apart, joined = tmp_path / f"apart{seed}", tmp_path / f"joined{seed}"
        mcucc.build(net.file(), apart, cpu=cpu)
        mcucc.build(net.file(), joined, cpu=cpu, single_file=True)
        assert functions(joined, COMPILERS[seed], cpu) == functions(apart, COMPILERS[seed], cpu) != {}


@pytest.mark.parametrize("cpu", ["cortex-m0plus", "cortex-m55"])
def test_it_gives_the_reference_s_bits(cpu):
    check(streamed(), cpu=cpu, single_file=True, optimize="ram")


def test_two_models_with_every_option_make_one_program(tmp_path):
    options = {"single_file": True, "self_test": True, "stepwise": True, "weights_section": ".rodata.weights"}
    mcucc.build(streamed().file(), tmp_path, name="net", labels=list("abcd"), **options)
    mcucc.build(stateful().file(), tmp_path / "other", name="other", **options)
    assert sorted(path.name for path in tmp_path.glob("src/*")) == ["net.c", "net.h"]
    main = """#include "other/src/other.h"
    int main(void) {
        static net_arena_t arena;
        static other_arena_t other;
        static other_state_t state;
        printf("%d %d %s", net_self_test(&arena), other_self_test(&other, &state), net_label(2));
    }"""
    assert on_host(tmp_path, main, "other/src/other.c") == "0 0 c"


def test_it_replaces_the_files_of_an_earlier_build(tmp_path):
    for single_file in (False, True):
        mcucc.build(DIGITS, tmp_path, cpu="cortex-m4", name="net", package="zephyr", single_file=single_file)
    assert sorted(path.name for path in tmp_path.glob("src/*")) == ["net.c", "net.h", "net_kernels.S"]
    assert "src/net_kernels.S" in (tmp_path / "zephyr/CMakeLists.txt").read_text()
    call(tmp_path, "arm-none-eabi-gcc", "-mcpu=cortex-m4", *WARNINGS, "-c", *sources(tmp_path))
    assert "-mcpu=cortex-m4" in call(tmp_path, "gcc", "-E", "src/net.c", "-o", "out", status=1)


def test_a_custom_operator_is_linked_from_the_user_s_own_file(tmp_path):
    net = Net()
    net.add("Mine", net.input("int8", (4,)), output=net.tensor("int8", (4,)))
    mcucc.build(net.file(), tmp_path, name="net", single_file=True, custom_ops={"Mine": "mine"})
    main = """int mine(const net_custom_t *layer, const void *const *inputs, void *const *outputs) {
        return printf("%d", layer->inputs[0].shape[0]) < 0 || !inputs[0] || !outputs[0];
    }
    int main(void) { static net_arena_t arena; return net_run(&arena); }"""
    assert on_host(tmp_path, main) == "4"


def test_it_refuses_a_custom_source(tmp_path):
    (tmp_path / "mine.c").write_text("int mine;\n")
    with pytest.raises(mcucc.UsageError, match="--single-file has no place for --custom-source"):
        mcucc.build(DIGITS, single_file=True, custom_sources=[tmp_path / "mine.c"])
