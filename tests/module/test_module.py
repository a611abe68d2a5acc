"""`--module`: the images that a build makes."""

import pytest

import mcucc
from module.loaded import as_module
from support import Net, check
from support.models import dense, stateful
from support.programs import DIGITS

SLOT = 0x0804_0000


def with_state_and_floats():
    net = stateful()
    net.outputs.append(net.filtered("FULLY_CONNECTED", net.input("float32", (1, 9)), (5, 9)))
    return net


@pytest.mark.parametrize("cpu", [f"cortex-m{core}" for core in ("0", "0plus", 3, 4, 7, 33, 55)] + ["rv32imc"])
def test_a_model_with_state_runs_through_the_loader(cpu):
    check(with_state_and_floats(), **as_module(cpu))


@pytest.mark.parametrize("cpu", ["cortex-m23", "cortex-m85"])
def test_the_cpus_that_qemu_lacks_link(cpu):
    image = mcucc.build(stateful().file(), cpu=cpu, module=SLOT).module.bin
    assert image[16:18] == {"cortex-m23": b"\x20\x0d", "cortex-m85": b"\x23\x0d"}[cpu]


def test_zig_links_one_too_and_it_has_the_labels():
    check(dense("int8"), toolchain="zig", labels=["yes", "no", "maybe"], **as_module("cortex-m0"))


def test_only_a_model_with_floats_needs_an_fpu():
    def fpu(dtype, **options):
        return mcucc.inspect(dense(dtype).file(), module=SLOT, **options).module.fpu

    assert [fpu("int8"), fpu("float32"), fpu("float32", tune="nucleo-h743zi2")] == ["none", "single", "double"]


def test_the_command_line_and_inspect(command, tmp_path):
    done = command("build", DIGITS, "--cpu", "cortex-m4", "--module", "0x0804_0000", "--name", "net", "-o", tmp_path)
    length = (tmp_path / "module/net.bin").stat().st_size
    assert (
        f"{length:,} bytes for 0x8040000" in done.out and "--module 0x8040000" in (tmp_path / "src/net.h").read_text()
    )
    report = mcucc.inspect(DIGITS, module=SLOT)
    assert length <= report.module.estimated_bytes < 2 * length and "Module: at 0x8040000" in str(report)


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"cpu": "generic"}, mcucc.UsageError, "needs a Cortex-M or RISC-V"),
        ({"module": "08040000"}, mcucc.UsageError, "is no address"),
        ({"module": "0x8040002"}, mcucc.UsageError, "multiple of 16"),
        ({"module": 1 << 32}, mcucc.UsageError, "32-bit address"),
        ({"module": (1 << 32) - 16}, mcucc.BudgetError, "only 16 follow"),
        ({"module": 0x804000, "board": "nucleo-f446re"}, mcucc.UsageError, "from 0x8000000 to 0x8080000"),
        ({"max_flash": 200}, mcucc.BudgetError, "module needs .* allows 200"),
        ({"custom_ops": {"Scale": "scale"}}, mcucc.UsageError, "--custom-source"),
    ],
)
def test_refusals(options, error, words):
    with pytest.raises(error, match=words):
        mcucc.build(dense().file(), **{"cpu": "cortex-m4", "module": SLOT} | options)


def test_a_custom_operator_may_have_no_variables(tmp_path):
    net = Net()
    net.add("Scale", net.input("float32", (4,)), output=net.tensor("float32", (4,)))
    (source := tmp_path / "scale.c").write_text("static int calls; int scale(void) { return calls++; }")
    with pytest.raises(mcucc.UsageError, match="no static variables.* 4 bytes"):
        mcucc.build(net.file(), cpu="cortex-m4", module=SLOT, custom_ops={"Scale": "scale"}, custom_sources=[source])
