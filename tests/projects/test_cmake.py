import os

import numpy as np
import pytest

import mcucc
from projects.two_models import SETTINGS, reproduce
from support import random_frames, tflm
from support.models import dense, stateful, streamed
from support.programs import call


@pytest.mark.parametrize("cpu", SETTINGS)
def test_two_models_share_an_arena(tmp_path, cpu):
    for name, net in (("a", streamed()), ("b", stateful())):
        (tmp_path / f"{name}.tflite").write_bytes(net.file())
        frames = random_frames(net.inputs, 4)
        np.savez(tmp_path / name, in0=frames[0], out0=tflm(net.file(), frames)[0])
    (folder := tmp_path / "my project").mkdir()
    reproduce(folder, cpu, tmp_path / "a.tflite", tmp_path / "b.tflite")


def test_the_function_follows_the_model_and_its_labels(tmp_path):
    def save(name, content):
        (tmp_path / name).write_bytes(content)
        newest = max(path.stat().st_mtime_ns for path in tmp_path.rglob("*"))
        os.utime(tmp_path / name, ns=(newest + 1, newest + 1))

    def result():
        call(tmp_path, "cmake", "--build", "build")
        return call(tmp_path, "build/app")

    save("mcucc.cmake", mcucc.build(dense().file()).files["mcucc.cmake"].encode())
    save("my model.tflite", dense().file())
    save("labels.txt", b"a\nb\nc")
    (tmp_path / "CMakeLists.txt").write_text(
        """cmake_minimum_required(VERSION 3.13)
        project(app C)
        include(mcucc.cmake)
        mcucc_add_model(net "my model.tflite" --cpu host --labels=labels.txt)
        add_executable(app main.c)
        target_link_libraries(app net)"""
    )
    (tmp_path / "main.c").write_text(
        '#include <stdio.h>\n#include "net.h"\nint main(void) { printf("%d %s", NET_INPUT_0_BYTES, net_label(0)); }'
    )
    call(tmp_path, "cmake", "-B", "build")
    assert result() == "32 a"
    save("my model.tflite", dense("int8").file())
    assert result() == "8 a"
    save("labels.txt", b"x\ny\nz")
    assert result() == "8 x"
    save("my model.tflite", b"<html></html>")
    assert "web page" in call(tmp_path, "cmake", "--build", "build", status=2)
