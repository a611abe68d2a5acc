"""Puts each file through the checks, and keeps one file for each way in which they fail."""

import re
import traceback
import zlib
from collections import Counter

from fuzz import checks

BATCH = 16


class Campaign:
    def __init__(self, findings):
        self.findings = findings
        self.counts = Counter()
        self.kinds = set()
        self.kernel_uses = Counter()
        self.waiting = {}

    def examine(self, file):
        """The file's own bytes choose the options, so that it fails alike when it is replayed."""
        choice = zlib.crc32(file)
        cpu, goal = checks.CPUS[choice % 4], checks.GOALS[choice % 3]
        self.counts["files"] += 1
        try:
            if choice % 7 == 0:
                checks.converts_or_is_refused(file)
            program = checks.builds_or_is_refused(file, cpu, goal)
        except Exception as failure:
            self.keep(file, failure, cpu, goal)
            return
        self.counts["built"] += bool(program)
        if program and checks.is_quick(program) and self.is_due(program):
            self.waiting[file] = program
        if len(self.waiting) == BATCH:
            self.run(list(self.waiting), cpu, goal)
            self.counts["run"] += BATCH
            self.waiting.clear()

    def is_due(self, program):
        """A C compiler is slow, so the more often a kernel has been seen, the more seldom it is run."""
        names = {step.kernel.name for step in program.steps}
        self.kernel_uses.update(names)
        return any(uses % uses.bit_length() ** 2 == 0 or uses < 4 for uses in map(self.kernel_uses.get, names))

    def run(self, files, cpu, goal):
        """Halves a failing batch until one model is left. Returns whether it failed."""
        try:
            checks.runs_inside_its_buffers({file: self.waiting[file] for file in files}, cpu, goal)
        except Exception as failure:
            halves = files[: len(files) // 2], files[len(files) // 2 :]
            if kind_of(failure) in self.kinds:
                return True
            if len(files) == 1 or not any(self.run(half, cpu, goal) for half in halves):
                for file in files:
                    self.keep(file, failure, cpu, goal, again=True)
            return True
        return False

    def keep(self, file, failure, cpu, goal, again=False):
        if again or kind_of(failure) not in self.kinds:
            self.kinds.add(kind_of(failure))
            self.findings.mkdir(parents=True, exist_ok=True)
            path = self.findings / f"{zlib.crc32(file):08x}.{'onnx' if checks.is_onnx(file) else 'tflite'}"
            path.write_bytes(file)
            path.with_suffix(".txt").write_text(f"{cpu} {goal}\n{''.join(traceback.format_exception(failure))}")
            print(f"FINDING {path}: {kind_of(failure)}", flush=True)


def kind_of(failure):
    """Where it was raised, or for C, the first place that the compiler or a sanitizer names."""
    frames = traceback.extract_tb(failure.__traceback__)
    last = next((frame for frame in reversed(frames) if "site-packages" not in frame.filename), frames[-1])
    in_c = re.search(r"net\w*\.[chS]:\d+(?=:\d+: (runtime )?error|\n)|allowance of \d+", str(failure))
    return f"{type(failure).__name__} at {in_c[0] if in_c else f'{last.filename}:{last.lineno}'}"
