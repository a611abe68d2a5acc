"""The set-up that run-demo and run-tests share, with stand-ins for the system's commands."""

import shutil

from support.programs import REPOSITORY, call

COMMANDS = {
    "id": "echo 1000",
    "sudo": 'echo "sudo $*"',
    "apt-get": "",
    "dpkg-query": 'case "$*" in *present) printf installed;; *removed) printf config-files;; *) exit 1;; esac',
    "python3": 'case "$*" in *ensurepip) exit 1;; *version_info*) exit $OLD;; *) echo "python3 $*"; exit 9;; esac',
}


def shell(folder, script, status=0, old=0):
    for name, body in COMMANDS.items():
        (folder / name).write_text(f"#!/bin/sh\n{body}\n")
        (folder / name).chmod(0o755)
    (folder / "basename").symlink_to(shutil.which("basename"))
    command = [shutil.which("bash"), "-euc", f'. "$1"; {script}', "run-demo", REPOSITORY / ".ci/environment"]
    return call(folder, *command, status=status, env={"PATH": str(folder), "OLD": str(old)})


def test_only_missing_packages_are_installed(tmp_path):
    assert shell(tmp_path, "need_packages present absent removed").endswith("--no-install-recommends absent removed\n")


def test_nothing_missing_needs_no_sudo(tmp_path):
    assert shell(tmp_path, "need_packages present") == ""


def test_a_python_without_venv_gets_it_first(tmp_path):
    assert shell(tmp_path, "enter_venv .", status=9).endswith(" python3-venv\npython3 -m venv .venv\n")


def test_an_old_python_is_named_as_the_cause(tmp_path):
    assert "needs Python 3.11" in shell(tmp_path, "enter_venv .", status=1, old=1)
