"""Replays what fuzzing has found, and keeps the fuzzer itself in working order."""

from dataclasses import replace
from itertools import cycle
from pathlib import Path

import pytest

from fuzz import checks
from fuzz.campaign import Campaign
from fuzz.mutation import mutate
from mcucc.emit import library
from support import Net, run
from support.models import dense
from support.onnx_models import MODELS

FINDINGS = sorted(Path(__file__).with_name("findings").iterdir())


@pytest.mark.parametrize("path", FINDINGS, ids=lambda path: path.stem)
def test_a_finding_builds_or_is_refused(path):
    checks.converts_or_is_refused(path.read_bytes())
    for cpu, goal in zip(checks.CPUS, cycle(checks.GOALS)):
        checks.builds_or_is_refused(path.read_bytes(), cpu, goal)


@pytest.mark.parametrize("cpu", checks.CPUS[1:])
def test_the_findings_that_build_stay_inside_their_buffers(cpu):
    programs = {file: checks.builds_or_is_refused(file, cpu, "speed") for file in map(Path.read_bytes, FINDINGS)}
    checks.runs_inside_its_buffers({file: p for file, p in programs.items() if p and checks.is_quick(p)}, cpu, "speed")


def test_a_short_campaign(tmp_path):
    net = Net()
    image = net.filtered("CONV_2D", net.input("int8", (1, 5, 5, 2)), (4, 3, 3, 2))
    net.filtered("FULLY_CONNECTED", net.add("ADD", image, image), (3, 100))
    campaign, donors = Campaign(tmp_path), [net.file()]
    for seed in range(150):
        campaign.examine(mutate(donors[0], seed, donors, lambda file: file[:-40]))
    assert not campaign.kinds and 150 > campaign.counts["built"] > campaign.counts["run"] > 0


def test_a_short_campaign_on_onnx_files(tmp_path):
    campaign, donors = Campaign(tmp_path), [make() for make in MODELS.values()]
    for seed in range(60):
        campaign.examine(mutate(donors[seed % len(donors)], seed, donors, lambda file: file[:-40]))
    assert not campaign.kinds and 60 > campaign.counts["built"] > 0


def test_a_kernel_that_overruns_is_found(monkeypatch):
    source = library._source
    monkeypatch.setattr(
        library, "_source", lambda path: (text := source(path)) and text.replace("i < bins", "i <= bins")
    )
    net = Net()
    net.add("SignalEnergy", net.input("int16", (8,)), output=net.tensor("uint32", (4,)), start_index=0, end_index=4)
    program = checks.builds_or_is_refused(net.file(), "host", "speed")
    with pytest.raises(AssertionError, match="AddressSanitizer"):
        checks.runs_inside_its_buffers({net.file(): program}, "host", "speed")


def test_a_run_that_fails_only_in_qemu_is_found(monkeypatch):
    def failing_in_qemu(model, frames, cpu="host", **options):
        return replace(run(model, frames, **options), status=int(cpu != "host"))

    monkeypatch.setattr(checks, "run", failing_in_qemu)
    file = dense().file()
    with pytest.raises(AssertionError, match="cortex-m4 returned 1, and the host 0"):
        checks.runs_inside_its_buffers({file: checks.builds_or_is_refused(file, "host", "speed")}, "cortex-m4", "speed")
