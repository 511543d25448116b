"""Progress on standard error: one moving line on a terminal, plain lines elsewhere."""

import contextlib
import os
import shutil
import signal
import sys
import time
from collections.abc import Iterator

from arena.cli import warn
from arena.report.text import shortened
from arena.run.execution import Progress

_PLAIN_EVERY_SECONDS = 10


@contextlib.contextmanager
def terminal_progress() -> Iterator[Progress]:
    """From here on, SIGTERM ends a run as Ctrl-C does."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    terminal, shown = sys.stderr.isatty(), time.monotonic()

    def draw(line: str) -> None:
        if terminal:
            print(f"\r{line}\x1b[K", end="", file=sys.stderr, flush=True)

    def say(message: str) -> None:
        draw("")
        try:
            warn(message)
        except BrokenPipeError:  # Its reader has seen enough, but the run is still wanted.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())

    def tally(line: str) -> None:
        nonlocal shown
        if time.monotonic() - shown >= (0.1 if terminal else _PLAIN_EVERY_SECONDS):
            shown = time.monotonic()
            if terminal:
                draw(shortened(line, shutil.get_terminal_size().columns - 1))
            else:
                say(line)

    try:
        yield Progress(say, tally)
    finally:
        draw("")
