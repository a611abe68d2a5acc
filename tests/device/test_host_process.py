"""A model that stays compiled on this computer."""

import os
import signal

import numpy as np
import pytest

import mcucc
from mcucc.driver.host import start_on_host
from support import Net, random_frames, tflm
from support.models import stateful, streamed


def test_inner_tensors_with_no_system_compiler(monkeypatch):
    net = streamed()
    graph = mcucc.load(net.file()).graphs[0]
    (frames,) = random_frames(graph.inputs, 3)
    net.outputs = [node.output for node in (net.nodes[-1], *net.nodes[:-1])]
    wanted = tflm(net.file(), [frames])
    monkeypatch.setenv("PATH", "")
    with start_on_host(graph, inner=[node.output for node in graph.nodes[:-1]]) as process:
        for index, frame in enumerate(frames):
            np.testing.assert_equal(process.infer([frame]), [each[index] for each in wanted])
    assert len(graph.outputs) == 1


def test_a_failed_run_and_a_killed_process_leave_it_usable():
    net = Net()
    net.add("GATHER", net.constant([1.0, 2.0]), net.input("int32", (1,)))
    with start_on_host(mcucc.load(net.file())) as process:
        with pytest.raises(mcucc.VerificationError, match=r"out of range in .*GATHER"):
            process.infer([np.int32([2])])
        assert process.infer([np.int32([1])]) == [2.0]
        os.kill(process._process.pid, signal.SIGKILL)
        with pytest.raises(mcucc.VerificationError, match="crashed"):
            process.infer([np.int32([1])])
        assert process.infer([np.int32([0])]) == [1.0]
    with pytest.raises(mcucc.UsageError, match="closed"):
        process.reset_state()


def test_state_is_kept_until_it_is_reset():
    net = stateful()
    (frames,) = random_frames(net.inputs, 3)
    with start_on_host(mcucc.load(net.file())) as process:
        for _ in range(2):
            np.testing.assert_equal([process.infer([frame])[0] for frame in frames], tflm(net.file(), [frames])[0])
            process.reset_state()
