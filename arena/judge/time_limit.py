"""A bound on work that a user's regular expression can make endless."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

CPU_SECONDS = 5


class TooSlow(Exception):
    def __str__(self) -> str:
        cure = "simplify any pattern that nests repeats, such as (a+)+"
        return f"it took over {CPU_SECONDS} s of CPU; {cure}"


@contextmanager
def time_limit() -> Iterator[None]:
    """Counts CPU time, so that a busy machine changes nothing. Only the main thread has signals."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    if signal.getsignal(signal.SIGVTALRM) is not _expire:
        signal.signal(signal.SIGVTALRM, _expire)
    signal.setitimer(signal.ITIMER_VIRTUAL, CPU_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _expire(*_: object) -> None:
    raise TooSlow
