"""A worker's life: take a task, put it to the adapter, say how it ended."""

import asyncio
import inspect
import json
import os
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields, is_dataclass, replace
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from arena import paths
from arena.adapter import Answer, Paused, Serving, Stopped, Task, Unsupported
from arena.host.guard import Guard

_SLIPS = (AttributeError, LookupError, NameError, TypeError, AssertionError)


class Channel:
    """Lines of JSON to and from the core, apart from stdout, which frameworks write to."""

    def __init__(self, inbox: int, outbox: int) -> None:
        self.inbox, self._outbox = os.fdopen(inbox, "rb"), os.fdopen(outbox, "wb")
        self._lock, self._encode = threading.Lock(), json.JSONEncoder(default=_plain).encode

    def send(self, message: dict[str, Any]) -> None:
        line = self._encode(message).encode() + b"\n"
        with self._lock:
            self._outbox.write(line)
            self._outbox.flush()


def serve(adapter: ModuleType, channel: Channel, guard: Guard) -> None:
    """An order is a task, with any `ports` to open in the guard and `variables` to set."""
    with asyncio.Runner() as runner:
        order: dict[str, Any] = {}
        while line := _next_order(channel, runner, "cancellation" in order.get("needs", ())):
            order = json.loads(line)
            guard.ports.update(order.get("ports", ()), order.get("service_ports", ()))
            if "variables" in order:
                os.environ.update(order["variables"])
            if "probe_port" in order:
                guard.ports.add(order["probe_port"])
            try:
                channel.send(_ending(_perform(adapter, order, runner)))
            except Unsupported as reason:
                channel.send({"unsupported": str(reason)})
            except (Exception, BaseExceptionGroup, asyncio.CancelledError) as error:
                kind = "broken" if _is_ours(_first(error), adapter) else "error"
                channel.send({kind: _summary(error), "trace": traceback.format_exc(limit=-12)})


def _next_order(channel: Channel, runner: asyncio.Runner, keep_running: bool) -> bytes:
    """In a server the loop runs on, and with it whatever a cancelled run has left behind."""
    if keep_running:
        return runner.run(asyncio.to_thread(channel.inbox.readline))
    return channel.inbox.readline()


def describe_failure() -> str:
    error = sys.exception()
    assert error is not None
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{_summary(error)} ({Path(frame.filename).name}, line {frame.lineno})"


def _perform(adapter: ModuleType, order: dict[str, Any], runner: asyncio.Runner) -> list[Any]:
    first = Task.from_json(order)
    reuse = order.get("reuse") or {"inputs": (), "concurrent": False}
    tasks = [first, *(replace(first, input=text) for text in reuse["inputs"])]
    if inspect.iscoroutinefunction(adapter.run):
        return runner.run(_perform_async(adapter, tasks, reuse["concurrent"]))
    agent = (adapter.build(first),) if _takes_an_agent(adapter) else ()
    if not reuse["concurrent"]:
        return [adapter.run(*agent, task) for task in tasks]
    with ThreadPoolExecutor(len(tasks)) as pool:
        return list(pool.map(lambda task: adapter.run(*agent, task), tasks))


async def _perform_async(adapter: ModuleType, tasks: list[Task], concurrent: bool) -> list[Any]:
    agent = (adapter.build(tasks[0]),) if _takes_an_agent(adapter) else ()
    if agent and inspect.iscoroutine(agent[0]):
        agent = (await agent[0],)
    if concurrent:
        return list(await asyncio.gather(*(adapter.run(*agent, task) for task in tasks)))
    return [await adapter.run(*agent, task) for task in tasks]


@cache
def _takes_an_agent(adapter: ModuleType) -> bool:
    """A module may import another's `build` for its own use, so `run` must ask for its result."""
    return hasattr(adapter, "build") and len(inspect.signature(adapter.run).parameters) > 1


def _ending(results: list[Any]) -> dict[str, Any]:
    match results:
        case [Answer(value, usage)]:
            return {"answer": value, "usage": usage}
        case [Paused(calls)]:
            return {"paused": list(calls)}
        case [Serving(url)]:
            return {"serving": url}
        case _ if all(isinstance(result, Answer) for result in results):
            return {"answer": [result.value for result in results]}
    return {"broken": f"run() must return an Answer or a Paused, not {type(results[0]).__name__}"}


def _is_ours(error: BaseException, adapter: ModuleType) -> bool:
    """Whether the adapter or its environment is to blame, rather than the framework."""
    if isinstance(error, ImportError):
        return True
    frames = traceback.extract_tb(error.__traceback__)
    ours = (Path(adapter.__file__ or "").parent, paths.PACKAGE, paths.FRAMEWORKS)
    place = Path(frames[-1].filename if frames else "")
    installed = place.is_relative_to(sys.prefix) and not place.is_relative_to(paths.PACKAGE)
    return isinstance(error, _SLIPS) and not installed and any(map(place.is_relative_to, ours))


def _summary(error: BaseException) -> str:
    error = _first(error)
    return str(error) if isinstance(error, Stopped) else f"{type(error).__name__}: {error}"


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def _plain(value: Any) -> Any:
    if hasattr(value, "model_dump"):
        # A default that the model never gave is the class's doing, not a part of the answer.
        return value.model_dump(mode="json", exclude_unset=True)
    if is_dataclass(value) and not isinstance(value, type):
        return {each.name: getattr(value, each.name) for each in fields(value)}
    return str(value)
