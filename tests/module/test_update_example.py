"""examples/update, in QEMU, whose micro:bit erases and writes its flash as the chip does."""

import runpy
from types import SimpleNamespace

import numpy as np
import pytest

from support.programs import REPOSITORY

demo = SimpleNamespace(**runpy.run_path(REPOSITORY / "examples/update/demo.py"))
EMPTY, CUT, DAMAGED, CPU, WRONG_ADDRESS = 200, 201, 202, 204, 206


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    return demo.prepare(tmp_path_factory.mktemp("update"))


def test_the_demo(prepared, capsys):
    demo.show(*prepared)
    cnn, linear = "zero one two three four", "0 1 2 3 4"
    expected = [f"0: {cnn}", f"{CUT}: {cnn}", f"{CUT}: {cnn}", f"0: {linear}", f"0: {linear}"]
    assert [line.split("status")[1].strip() for line in capsys.readouterr().out.splitlines()] == expected


def test_the_old_model_goes_on_wherever_the_new_one_is_cut(prepared):
    elf, cnn, linear = prepared
    length = len(linear[demo.SLOTS[1]])
    in_header = [*range(17), *range(20, 220, 12)]
    cuts = [*in_header, *np.random.default_rng(0).integers(220, length, 10), 1024, *range(length - 5, length)]
    with demo.in_qemu(elf) as device:
        assert device.restart() == EMPTY and device.classify(demo.SAMPLES[0]) == "no model"
        device.send(cnn)
        assert device.switch() == 0
        for turn, cut in enumerate(cuts):
            device.send(linear, cut)
            for end in (device.switch, device.restart):
                assert end() == (EMPTY if cut < 4 else CUT), cut
                assert device.classify(demo.SAMPLES[turn % 10]) == demo.WORDS[turn % 10], cut

        damaged = {slot: image[:999] + bytes([image[999] ^ 4]) + image[1000:] for slot, image in linear.items()}
        misplaced = dict.fromkeys(demo.SLOTS, linear[demo.SLOTS[0]])
        foreign = dict.fromkeys(demo.SLOTS, (REPOSITORY / "tests/module/format_1/module.bin").read_bytes())
        for images, status, name in [
            (damaged, DAMAGED, "seven"),
            (misplaced, WRONG_ADDRESS, "seven"),
            (foreign, CPU, "seven"),
            (linear, 0, "7"),
            (damaged, DAMAGED, "7"),
            (cnn, 0, "seven"),
        ]:
            device.send(images)
            assert (device.switch(), device.restart(), device.classify(demo.SAMPLES[7])) == (status, status, name)
