"""Whatever happens while files are written, the output is never a mixture of two builds."""

import errno
import os
import resource
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest

import mcucc
from mcucc.driver.output import write_file, write_folder
from mcucc.util.errors import McuccError

OLD = {"src/a.c": "old a", "src/a.h": "old header", "src/stale/b.c": "old b"}
NEW = {"src/a.c": "new a", "src/a.h": "new header", "firmware/c.bin": b"new c"}


def contents(folder):
    return {path.relative_to(folder): path.is_dir() or path.read_bytes() for path in folder.rglob("*")}


def full_disk():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.mark.parametrize("mishap", [full_disk, lambda: signal.raise_signal(signal.SIGINT)], ids=["disk", "ctrl-c"])
@pytest.mark.parametrize("write", [lambda at: write_folder(at, NEW), lambda at: write_file(at / "src/a.c", "new a")])
def test_a_mishap_at_each_change_to_the_disk(tmp_path, monkeypatch, mishap, write):
    def earlier_build(name):
        write_folder(tmp_path / name, OLD)
        (tmp_path / name / "src/mine.c").write_text("the user's own")
        return tmp_path / name

    def failing(function, calls, moment):
        def call(*args, **kwargs):
            if next(calls) == moment:
                mishap()
            return function(*args, **kwargs)

        return call

    before = contents(whole := earlier_build("undisturbed"))
    write(whole)
    for moment in count():
        folder, calls = earlier_build(f"at {moment}"), count()
        with monkeypatch.context() as patch:
            for name in ("mkdir", "replace", "open"):
                patch.setattr(type(folder), name, failing(getattr(type(folder), name), calls, moment))
            try:
                write(folder)
                break
            except McuccError as error:
                assert "No space left" in str(error) and contents(folder) == before
            except KeyboardInterrupt:
                assert contents(folder) in (before, contents(whole))
    assert moment >= 2 and contents(folder) == contents(whole)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_process_that_is_stopped_at_each_rename(tmp_path, number):
    def stopped_at(rename, folder):
        if pid := os.fork():
            return os.waitpid(pid, 0)[1] != 0
        calls, replace = count(), Path.replace
        Path.replace = lambda *paths: (next(calls) == rename and signal.raise_signal(number)) or replace(*paths)
        try:
            write_folder(folder, NEW)
        finally:
            os._exit(0)

    third = {"src/a.c": "third a", "firmware/c.bin": "third c"}
    write_folder(tmp_path / "new", NEW)
    write_folder(tmp_path / "third", third)
    for rename in count():
        write_folder(folder := tmp_path / str(rename), OLD)
        if not stopped_at(rename, folder):
            break
        assert len({file.read_bytes()[:3] for file in folder.rglob("*.*") if file.suffix in (".c", ".h", ".bin")}) <= 1
        assert number == signal.SIGKILL or contents(folder) == contents(tmp_path / "new")
        write_folder(folder, third)
        assert contents(folder) == contents(tmp_path / "third")
    assert rename >= 6


def test_builds_into_one_folder_take_turns(tmp_path, monkeypatch):
    builds = [{"src/a.c": str(each), "src/a.h": str(each), f"src/{each}.c": ""} for each in range(4)]
    for each, files in enumerate(builds):
        write_folder(tmp_path / str(each), files)
    replace = Path.replace
    monkeypatch.setattr(Path, "replace", lambda *paths: time.sleep(0.01) or replace(*paths))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda files: write_folder(tmp_path / "shared", files), builds))
    assert contents(tmp_path / "shared") in [contents(tmp_path / str(each)) for each in range(4)]


@pytest.mark.parametrize("command", [["build", "--cpu", "host", "-o", "my out"], ["convert", "my out/m.json"]])
def test_a_write_that_the_system_refuses(dense, edited, tmp_path, command):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

    (tmp_path / "my model").write_bytes(dense)
    command = ["mcucc", command[0], "my model", *command[1:]]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    (tmp_path / "my model").write_bytes(edited({"tensor.0.name": "renamed"}))
    before = contents(tmp_path)
    failed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, preexec_fn=limit_files)
    assert failed.returncode == 1 and failed.stderr.startswith("mcucc: Cannot write")
    assert contents(tmp_path) == before


def test_no_room_for_temporary_files(dense, monkeypatch):
    monkeypatch.setattr(Path, "write_text", lambda *_, **__: full_disk())
    with pytest.raises(mcucc.ToolError, match="No space left.*TMPDIR"):
        mcucc.build(dense, board="stm32")


def test_links_and_pipes_are_written_through(tmp_path):
    """As for `--html /dev/stdout`, which root could otherwise replace."""
    (link := tmp_path / "link").symlink_to("page")
    write_file(link, "linked")
    assert link.is_symlink() and (tmp_path / "page").read_text() == "linked"
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write_file(pipe, "piped")
        assert pipe.is_fifo() and reader.read() == "piped"
