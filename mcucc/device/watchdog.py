"""Bounds the time spent reading from another program."""

from __future__ import annotations

import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def killed_after(seconds: float, process: subprocess.Popen[bytes]) -> Iterator[None]:
    """Kills the process if the block lasts that long, which ends any read from its pipes."""
    alarm = threading.Timer(seconds, process.kill)
    alarm.daemon = True  # so that Ctrl-C never has to wait for it
    try:
        alarm.start()
        yield
    finally:
        alarm.cancel()
