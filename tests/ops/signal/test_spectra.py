"""RFFT2D, and the real numbers that follow it."""

import numpy as np
import pytest

from support import Net, check, litert, random_frames


@pytest.mark.parametrize("cpu", ["host", "cortex-m4"])
def test_cropped_and_padded(cpu):
    net = Net()
    for shape, lengths in [((2, 7, 7), [4, 8]), ((3, 1, 18), [1, 16]), ((3, 5), [16, 4]), ((1, 2, 2, 1), [2, 2])]:
        spectrum = net.add("RFFT2D", net.input("float32", shape), lengths, like=net.tensor("complex64"))
        for op in ("REAL", "IMAG", "COMPLEX_ABS"):
            net.add(op, spectrum, like=net.tensor("float32"))
    check(net, litert, cpu=cpu)


def test_lengths_that_litert_refuses_and_huge_magnitudes():
    net = Net()
    net.add("RFFT2D", net.input("float32", (2, 14, 50)), [15, 60], like=net.tensor("complex64"))
    net.add("COMPLEX_ABS", net.input("complex64", (3,)), like=net.tensor("float32"))
    frames = [random_frames(net.inputs, 1)[0], np.complex64([[3e30 - 4e30j, 0, 1e30j]])]
    check(net, [np.fft.rfft2(frames[0], (15, 60)), np.abs(frames[1])], frames=frames)


@pytest.mark.parametrize("cpu", ["host", "cortex-m4"])
def test_any_length_equals_numpy(cpu):
    net, lengths = Net(), [(1, 255), (1, 98), (7, 1), (22, 45), (3, 101), (49, 14), (4, 8), (1, 263), (5, 9)]
    for height, width in lengths:
        source = net.input("float32", (2, min(height, 20), width + 3 * (-1) ** height + 3))
        net.add("RFFT2D", source, [height, width], like=net.tensor("complex64"))
    net.add("RFFT2D", net.input("float32", (1, 200)), [1, 255], like=net.tensor("complex64"))
    frames = random_frames(net.inputs, 1)
    expected = [np.fft.rfft2(frame, each) for frame, each in zip(frames, [*lengths, (1, 255)], strict=True)]
    check(net, expected, frames=frames, cpu=cpu)
