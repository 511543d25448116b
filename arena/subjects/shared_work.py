"""Slow work that many trials wait for, such as an install."""

import asyncio
from collections.abc import Callable, Coroutine, Hashable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class SharedWork(Generic[T]):
    """Done once for each key. All get the same result or failure, and none can cancel it."""

    def __init__(self, usable: Callable[[T], bool] = lambda result: True) -> None:
        self._usable = usable
        self.tasks: dict[Hashable, asyncio.Task[T]] = {}

    async def result(self, key: Hashable, work: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """It is done again only when its result is no longer `usable`."""
        task = self.tasks.get(key)
        if task is None or (_succeeded(task) and not self._usable(task.result())):
            task = self.tasks[key] = asyncio.create_task(work())
        return await asyncio.shield(task)

    async def stop(self) -> list[T]:
        """Cancels what is unfinished, and returns the results of the rest."""
        for task in self.tasks.values():
            task.cancel()
        await asyncio.gather(*self.tasks.values(), return_exceptions=True)
        return [task.result() for task in self.tasks.values() if _succeeded(task)]


def _succeeded(task: asyncio.Task[Any]) -> bool:
    return task.done() and not task.cancelled() and task.exception() is None
