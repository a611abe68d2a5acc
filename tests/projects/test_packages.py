"""Each package goes through what can be installed of its ecosystem's tools, and its example runs."""

import re
import tarfile
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

import kconfiglib
import numpy as np
import pytest
import yaml

import mcucc
from projects.arduino import CORE, build_sketch
from support import Net, tflm
from support.models import dense, stateful, streamed
from support.programs import CXX_WARNINGS, DIGITS, SEMIHOSTED, STARTUP, WARNINGS, call, in_qemu, sources

HERE = Path(__file__).parent


def on_zeros(file):
    (source,) = mcucc.load(file).graphs[0].inputs
    return tflm(file, [np.full((1, *source.shape), source.zero_point, source.dtype.numpy)])[0]


def top_class_line(file):
    return f"net: top class {on_zeros(file).argmax()}\n"


def test_arduino(tmp_path):
    mcucc.build(DIGITS, tmp_path / "libraries/net", name="net", cpu="cortex-m4", package="arduino")
    log = build_sketch(tmp_path, "libraries/net/examples/net_example/net_example.ino")
    assert "Using library net at version 1.0.0" in log and "WARNING" not in log
    assert in_qemu(tmp_path, "build/sketch.elf") == top_class_line(DIGITS.read_bytes())


@pytest.mark.parametrize("package", ["arduino", "platformio"])
def test_constants_stay_in_flash_on_teensy_4(tmp_path, package):
    """Its linker script copies .rodata to RAM, and leaves .progmem* in flash."""

    def sections(*flags, **options):
        build = mcucc.build(streamed().file(), tmp_path, cpu="cortex-m7", optimize="ram", package=package, **options)
        c_files = tmp_path.glob("src/*.c")
        call(tmp_path, "arm-none-eabi-gcc", "-mcpu=cortex-m7", *WARNINGS, *flags, "-nostdlib", "-r", *c_files)
        sizes = re.findall(r"^(\.\w+)\S* +(\d+)", call(tmp_path, "arm-none-eabi-size", "-A", "a.out"), re.MULTILINE)
        return build, {name: int(size) for name, size in sizes}

    build, teensy = sections("-D__IMXRT1062__", self_test=True)
    assert teensy[".progmem"] >= build.constant_bytes and ".rodata" not in teensy
    assert ".progmem" not in sections()[1]
    assert sections("-D__IMXRT1062__", weights_section=".mine")[1][".mine"] >= build.weight_bytes


def test_platformio(tmp_path, monkeypatch):
    monkeypatch.setenv("PLATFORMIO_CORE_DIR", str(tmp_path / "core"))
    from platformio.package.manifest.schema import ManifestSchema
    from platformio.package.pack import PackagePacker
    from platformio.project.config import ProjectConfig

    # It would download the list.
    monkeypatch.setattr(ManifestSchema, "load_spdx_licenses", lambda _: {"licenses": [{"licenseId": "Apache-2.0"}]})
    file = stateful().file()
    mcucc.build(file, tmp_path / "net", name="net", package="platformio")
    with tarfile.open(PackagePacker(str(tmp_path / "net")).pack(str(tmp_path))) as archive:
        archive.extractall(library := tmp_path / "unpacked", filter="data")

    example = library / "examples/net_example"
    project = ProjectConfig(str(example / "platformio.ini"))
    assert project.validate(silent=True) and not project.warnings
    (dependency,) = project.get("env:example", "lib_deps")
    assert (example / dependency.removeprefix("symlink://")).samefile(library)
    call(library, "gcc", "-c", *sources(library))
    mock = CORE / "cores/mock"
    call(library, "g++", *CXX_WARNINGS, "-Isrc", "-I", mock, mock / "main.cpp", example / "src/main.cpp", "net.o")
    assert call(library, "./a.out") == top_class_line(file)


def test_zephyr(tmp_path):
    mcucc.build(DIGITS, tmp_path / "net", name="net", package="zephyr")
    module = yaml.safe_load((tmp_path / "net/zephyr/module.yml").read_text())
    sample = tmp_path / "net" / module["samples"][0] / "net_example"
    assert module["name"] == "net" and (tmp_path / "net" / module["build"]["cmake"] / "CMakeLists.txt").exists()

    (tmp_path / "Kconfig").write_text(
        f'config MAIN_STACK_SIZE\n\tint "Stack"\nsource "{tmp_path / "net" / module["build"]["kconfig"]}"\n'
    )
    configuration = kconfiglib.Kconfig(str(tmp_path / "Kconfig"))
    configuration.warn_assign_undef = True
    configuration.load_config(str(sample / "prj.conf"))
    assert not configuration.warnings

    values = [f"-DCONFIG_{name}={symbol.str_value}" for name, symbol in configuration.syms.items() if symbol.nodes]
    call(tmp_path, "cmake", "-S", sample, "-B", "build", f"-DZephyr_DIR={HERE}", *values)
    call(tmp_path, "cmake", "--build", "build")
    assert call(tmp_path, "build/app") == top_class_line(DIGITS.read_bytes())


def test_cmsis_pack(tmp_path):
    from cmsis_pack_manager import Cache

    mcucc.build(DIGITS, tmp_path / "net", name="net", cpu="cortex-m4", package="cmsis-pack")
    ZipFile(tmp_path / "net/mcucc.net.1.0.0.pack").extractall(pack := tmp_path / "unpacked")
    Cache(True, False, json_path=str(tmp_path), data_path=str(tmp_path)).add_pack_from_path(
        str(pack / "mcucc.net.pdsc")
    )

    files = ElementTree.parse(pack / "mcucc.net.pdsc").findall("components/component/files/file")
    compiled = [file.get("name") for file in files if file.get("category") in ("sourceC", "sourceAsm")]
    folders = [f"-I{Path(file.get('name')).parent}" for file in files if file.get("category") == "header"]
    call(pack, "arm-none-eabi-gcc", "-mcpu=cortex-m4", *WARNINGS, *folders, *compiled, STARTUP, *SEMIHOSTED)
    assert in_qemu(pack, "a.out") == top_class_line(DIGITS.read_bytes())


def plain_integers():
    net = Net()
    net.add("ADD", net.input("int32", (2,)), 41)
    return net


@pytest.mark.parametrize(
    ("net", "caption", "factor"),
    [(dense(classes=1), "first output in thousandths", 1000), (plain_integers(), "first output", 1)],
)
def test_the_example_of_a_model_that_is_no_classifier(tmp_path, net, caption, factor):
    mcucc.build(net.file(), tmp_path, name="net", package="cmsis-pack")
    call(tmp_path, "gcc", *WARNINGS, "-Isrc", "examples/main.c", *sources(tmp_path))
    assert call(tmp_path, "./a.out") == f"net: {caption} {int(factor * on_zeros(net.file()).flat[0])}\n"
