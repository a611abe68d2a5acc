"""Builds models, runs them through mcucc and through a reference, and compares the two.

    net = Net(seed=1)
    image = net.input("int8", (1, 9, 9, 3))
    net.add("MAX_POOL_2D", image, like=image, padding="SAME", stride_h=2, stride_w=2, filter_height=2, filter_width=2)
    check(net)                      # on the host, under sanitizers, against TFLM
    check(net, cpu="cortex-m4")     # in QEMU

A C compiler starts slowly, so put many independent layers in one Net: whatever nothing reads is an output.
"""

from support.compare import assert_close, check, random_frames
from support.net import ACTIVATIONS, Net
from support.references import litert, tflm
from support.runner import Run, run

__all__ = ["ACTIVATIONS", "Net", "Run", "assert_close", "check", "litert", "random_frames", "run", "tflm"]
