"""The command line: a file for each command, with arguments in and text out."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

INTERRUPTED = 130
"""The exit status after Ctrl-C."""


def main() -> None:
    try:
        with _exiting_on_ctrl_c(), _without_collecting():
            from mcucc.cli.app import run_command
        run_command()
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)


@contextmanager
def _without_collecting() -> Iterator[None]:
    """What imports make is never garbage, and searching it again and again would take a sixth of a small build."""
    if "mcucc.cli.app" in sys.modules:
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def _exiting_on_ctrl_c() -> Iterator[None]:
    """For imports, which leave nothing to clean up, and which can lose a KeyboardInterrupt or turn it into an error."""
    is_main_thread = threading.current_thread() is threading.main_thread()
    if not is_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    signal.signal(signal.SIGINT, lambda *_: os._exit(INTERRUPTED))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
