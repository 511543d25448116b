"""Ending a run early, and running inside a program that has signals and a loop of its own."""

import asyncio
import contextlib
import signal
import threading
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar

T = TypeVar("T")


class Interrupter:
    """Cancels the work once, so that a second Ctrl-C does not cut its clean-up short."""

    def __init__(self) -> None:
        self.asked = False
        self._task: asyncio.Task[Any] | None = None

    def interrupt(self, *_: object) -> None:
        """From a signal handler, or from any thread."""
        self.asked = True
        if task := self._task:
            with contextlib.suppress(RuntimeError):  # Its loop has closed.
                task.get_loop().call_soon_threadsafe(lambda: task.cancelling() or task.cancel())

    def run(self, work: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """Raises KeyboardInterrupt if the work was cancelled, once it has cleaned up."""

        async def watched() -> T:
            self._task = asyncio.current_task()
            if self.asked:
                raise asyncio.CancelledError
            return await work()

        with _handlers_kept(signal.SIGINT, signal.SIGTERM) as handlers:
            for number, handler in handlers.items():
                if handler is signal.default_int_handler:  # Any other is the caller's business.
                    signal.signal(number, self.interrupt)
            with contextlib.suppress(asyncio.CancelledError):
                result = asyncio.run(watched())
                if not self.asked:
                    return result
        raise KeyboardInterrupt


def as_a_guest(work: Callable[[Interrupter], T]) -> T:
    """A thread runs one loop at a time, so where the caller has one the work gets a thread."""
    interrupter = Interrupter()
    if asyncio._get_running_loop() is None:
        with _handlers_kept(signal.SIGVTALRM):  # The judge's time limit takes it.
            return work(interrupter)
    with ThreadPoolExecutor(1, "arena") as pool:
        result = pool.submit(work, interrupter)
        while not result.done():
            try:
                wait([result])
            except KeyboardInterrupt:
                interrupter.interrupt()
            except BaseException:  # Such as a test's timeout.
                interrupter.interrupt()
                raise
    return result.result()


@contextlib.contextmanager
def _handlers_kept(*numbers: int) -> Iterator[dict[int, Any]]:
    """Gives the present ones, to be put back. Only the main thread may set any."""
    main = threading.current_thread() is threading.main_thread()
    handlers = {
        n: handler for n in numbers if main and (handler := signal.getsignal(n)) is not None
    }
    try:
        yield handlers
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
