"""Hears that the user has cancelled the run, and calls the adapter's way to stop it."""

import asyncio
import inspect
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress

from arena.adapter.transport import post

PATIENCE_SECONDS = 1
"""A way to stop may itself wait for the tool that is kept waiting for it."""
_listeners: list["_Listener"] = []


@contextmanager
def listening(url: str, stop: Callable[[], object]) -> Iterator[None]:
    _listeners.append(listener := _Listener(stop))

    def poll() -> None:
        with suppress(OSError):
            if post(url, {}).get("cancel") and listener in _listeners:
                listener.fire()

    threading.Thread(target=poll, daemon=True).start()
    try:
        yield
    finally:
        _listeners.remove(listener)


def is_listening() -> bool:
    return bool(_listeners)


def cancel_now() -> None:
    """From a tool that is about to return, so that the framework has no request in flight."""
    fired = [each.fire() for each in list(_listeners)]
    if _running_loop() is None:
        wait(fired, PATIENCE_SECONDS)


async def cancel_soon() -> None:
    """As `cancel_now`, from an async tool."""
    fired = (each.fire() for each in list(_listeners))
    if unfinished := [asyncio.wrap_future(each) for each in fired if not each.done()]:
        await asyncio.wait(unfinished, timeout=PATIENCE_SECONDS)


class _Listener:
    def __init__(self, stop: Callable[[], object]) -> None:
        self._stop, self._loop = stop, _running_loop()
        self._stopped: Future[None] = Future()
        self._stopped.set_running_or_notify_cancel()

    def fire(self) -> Future[None]:
        if self._loop is None or self._loop is _running_loop():
            self._call()
        else:
            self._loop.call_soon_threadsafe(self._call)
        return self._stopped

    def _call(self) -> None:
        if inspect.isawaitable(result := self._stop()):
            self._task = asyncio.ensure_future(result)
            self._task.add_done_callback(lambda _: self._stopped.set_result(None))
        else:
            self._stopped.set_result(None)


def _running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None
