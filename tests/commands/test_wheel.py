import os
import shutil
import sys
import tomllib

from packaging.requirements import Requirement

from support.programs import DIGITS, REPOSITORY, call

PACKAGES = ("mcucc", "boards", "runtime_c", "schema", "templates")


def files(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc"}


def test_build_and_verify_from_a_wheel(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site packages"
    for name in PACKAGES:
        shutil.copytree(REPOSITORY / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(REPOSITORY / name, source)
    pip, offline = [sys.executable, "-m", "pip", "--disable-pip-version-check"], ["--no-deps", "--no-index"]
    call(tmp_path, *pip, "wheel", *offline, "--no-build-isolation", source)
    call(tmp_path, *pip, "install", *offline, "--no-compile", "--target", site, *tmp_path.glob("*.whl"))
    for name in PACKAGES:
        assert files(source / name) <= files(site / "mcucc" / ("" if name == "mcucc" else name))
    shutil.rmtree(source)

    def run(*arguments):
        return call(tmp_path, sys.executable, *arguments, env=os.environ | {"PYTHONPATH": str(site)})

    assert str(site) in run("-c", "import mcucc.templates; print(mcucc.templates.__file__)")
    run(site / "bin/mcucc", "build", DIGITS, "--board", "stm32", "--package", "zephyr")
    assert (tmp_path / "build/firmware/model.hex").exists()
    assert "Passed" in run(site / "bin/mcucc", "verify", DIGITS, "--board", "stm32", "--qemu")


def test_no_interpreter_is_required_where_it_has_no_wheel():
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
    interpreters = {"tflite-micro", "ai-edge-litert", "onnxruntime"}
    assert interpreters.isdisjoint(Requirement(each).name for each in project["dependencies"])
    extra = [each for each in map(Requirement, project["optional-dependencies"]["verify"]) if each.name in interpreters]
    assert extra and not any(each.marker.evaluate({"python_version": "3.15"}) for each in extra)
