"""docs/reference/misra.md lists exactly the MISRA C:2012 rules that cppcheck reports for the generated C."""

import re

import pytest

import mcucc
from support import Net
from support.models import dense, stateful, streamed
from support.programs import REPOSITORY, call

PAGE = REPOSITORY / "docs/reference/misra.md"


def keyword_spotter():
    net = Net()
    x = net.filtered("CONV_2D", net.input("int8", (1, 48, 10, 1)), (64, 10, 4, 1), stride_h=2, stride_w=2)
    for _ in range(2):
        x = net.filtered("CONV_2D", net.filtered("DEPTHWISE_CONV_2D", x, (1, 3, 3, 64)), (64, 1, 1, 64))
    x = net.filtered("FULLY_CONNECTED", net.pooled("AVERAGE_POOL_2D", x), (12, 64), per_channel=False)
    net.add("SOFTMAX", x, output=net.tensor("int8", x.shape, 1 / 256, -128), beta=1.0)
    return net


def float_ports():
    net = Net()
    x = net.add("QUANTIZE", net.input("float32", (1, 8)), like=net.tensor("int8"))
    x = net.filtered("FULLY_CONNECTED", x, (4, 8), per_channel=False)
    x = net.add("DEQUANTIZE", x, like=net.tensor("float32"))
    net.add("LESS", x, net.add("MUL", x, net.input("float32", (1, 4))), like=net.tensor("bool"))
    return net


BUILDS = {
    "keywords": (keyword_spotter, {"cpu": "cortex-m4"}),
    "streamed": (streamed, {"cpu": "cortex-m0plus", "optimize": "ram", "stepwise": True}),
    "stateful": (stateful, {"cpu": "cortex-m55", "self_test": True}),
    "float": (dense, {"cpu": "host", "labels": list("abc")}),
    "float_ports": (float_ports, {"cpu": "host"}),
}
CLANG = ["clang", "-ffreestanding", "-O2"]


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    """Each build's folder, and the flags that compile it."""
    flags = {}
    for name, (model, options) in BUILDS.items():
        folder, cpu = tmp_path_factory.mktemp(name), options["cpu"]
        mcucc.build(model().file(), folder, name="net", **options)
        flags[folder] = [] if cpu == "host" else ["--target=arm-none-eabi", f"-mcpu={cpu}", "-mfloat-abi=softfp"]
    return flags


def reported_rules(folder, flags):
    """cppcheck needs the macros by which the code recognises its compiler and CPU."""
    macros = re.findall(r"#define (__ARM_\w+) (\S+)", call(folder, *CLANG, *flags, "-dM", "-E", "-xc", "-"))
    macros += [("__GNUC__", 12), ("__OPTIMIZE__", 1)]
    options = ["--addon=misra", "--std=c99", "--platform=unix32", "--quiet", "--template={id}"]
    found = call(folder, "cppcheck", *options, *(f"-D{name}={value}" for name, value in macros), "src").split()
    assert found and all(each.startswith("misra-c2012-") for each in found), set(found)
    return {each.removeprefix("misra-c2012-") for each in found}


def test_the_page_lists_the_rules_that_are_reported_and_no_others(builds):
    reported = set().union(*(reported_rules(folder, flags) for folder, flags in builds.items()))
    first_cells = re.findall(r"^\| ([\d., ]+) \|", PAGE.read_text(), re.MULTILINE)
    assert {rule for cell in first_cells for rule in cell.split(", ")} == reported


def test_there_is_no_comma_operator(builds):
    """cppcheck cannot show this, since it also reports rule 12.3 for a declaration of two names."""
    for folder, flags in builds.items():
        tree = call(folder, *CLANG, *flags, "-fsyntax-only", "-Xclang", "-ast-dump", *folder.glob("src/*.c"))
        assert "BinaryOperator" in tree and not re.findall(r"BinaryOperator.*','", tree)
