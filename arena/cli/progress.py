"""Progress on standard error: one moving line on a terminal, plain lines elsewhere."""

import shutil
import sys
import time
from collections import Counter

from arena.report.text import shortened, visible

_PLAIN_EVERY_SECONDS = 30


class Progress:
    def __init__(self) -> None:
        self.total = 0
        self.verdicts: Counter[str] = Counter()
        self._terminal = sys.stderr.isatty()
        self._shown = time.monotonic()

    def say(self, message: str) -> None:
        self.clear()
        print(visible(message), file=sys.stderr, flush=True)

    def count(self, verdict: str, where: str) -> None:
        self.verdicts[verdict] += 1
        if time.monotonic() - self._shown < (0.1 if self._terminal else _PLAIN_EVERY_SECONDS):
            return
        self._shown = time.monotonic()
        tally = ", ".join(f"{count} {name}" for name, count in sorted(self.verdicts.items()))
        status = f"[{self.verdicts.total()}/{self.total}] {where}: {tally}"
        if self._terminal:
            line = shortened(status, shutil.get_terminal_size().columns - 1)
            print(f"\r{line}\x1b[K", end="", file=sys.stderr, flush=True)
        else:
            self.say(status)

    def clear(self) -> None:
        if self._terminal:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
