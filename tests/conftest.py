import signal
import sys
from dataclasses import dataclass

import pytest

from mcucc.cli import main

# A shell starts background jobs with Ctrl-C ignored, and Python and its children would keep it so.
signal.signal(signal.SIGINT, signal.default_int_handler)


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs mcucc's command line in this process."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["mcucc", *map(str, arguments)])
        with pytest.raises(SystemExit) as end:
            main()
        return Outcome(end.value.code, *capsys.readouterr())

    return run
