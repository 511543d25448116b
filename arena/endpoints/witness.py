"""Where an application's calls of its functions and services arrive, to be recorded or replayed.

The other end, for functions, is arena/host/witness.
"""

import asyncio
import contextlib
import itertools
import json
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

from arena.endpoints import service_calls
from arena.endpoints.http import HttpRequest, HttpServer, Response
from arena.endpoints.plugs import Watcher
from arena.endpoints.routes import end_at_limit, guarded
from arena.endpoints.running_trial import RunningTrial
from arena.scenario.recording import PROVIDER, App
from arena.wire import wire_at

KEY_HEADER = "idempotency-key"


@dataclass(frozen=True, slots=True)
class Outcome:
    result: Any = None
    raises: Any = None
    """A function's exception. A service fails with a `result` that has such a status."""
    exact: bytes | None = None
    """A real service's whole response, which a recording passes on as it came."""


@dataclass(frozen=True, slots=True)
class Attempt:
    name: str
    arguments: dict[str, Any]
    key: str | None
    send: Callable[[Outcome | None], None]
    """With None, the caller loses its connection."""
    service: str | None = None
    request: HttpRequest | None = None
    """Both are given for a service, and neither for a function."""
    run_body: Callable[[], Awaitable[Outcome]] | None = None
    """Has the application run the function itself."""
    watched: bool = False

    @property
    def writes(self) -> bool:
        reads = self.request and self.request.method in service_calls.READS
        return not reads and self.service != PROVIDER


class World(Protocol):
    """What stands behind the witness: the real one, or a recording."""

    def knows(self, attempt: Attempt) -> bool:
        """Of a request to the provider. Any other goes to the scripted endpoints."""

    async def answer(self, attempt: Attempt) -> None: ...


class Witness(Watcher):
    def __init__(self, trial: RunningTrial, app: App, world: World) -> None:
        self._trial, self._app, self._world = trial, app, world
        self._numbers = itertools.count(1)
        self._running: dict[str, asyncio.Future[tuple[Outcome, Response, asyncio.Event]]] = {}

    @contextlib.asynccontextmanager
    async def services(self) -> AsyncIterator[dict[str, int]]:
        """A port for each, since clients join a path to their base URL in many ways."""
        too_large = partial(end_at_limit, self._trial)
        servers = {
            name: HttpServer(partial(self._serve, name), too_large) for name in self._app.services
        }
        async with contextlib.AsyncExitStack() as stack:
            for server in servers.values():
                await server.start()
                stack.push_async_callback(server.close)
            yield {name: server.port for name, server in servers.items()}

    async def route(self, path: str, request: HttpRequest, response: Response) -> bool:
        if wire_at(path):
            return False
        if path == "/function":
            await self._function(json.loads(request.body), response)
        elif ended := self._running.pop(path, None):
            # The next words of the call that `_function` holds go out on this connection.
            ended.set_result(
                (Outcome(**json.loads(request.body)), response, sent := asyncio.Event())
            )
            await sent.wait()
        else:
            inner = HttpRequest(request.method, path, request.query, request.headers, request.body)
            if not self._world.knows(attempt := self._attempt(PROVIDER, inner, response)):
                return False
            await self._answer(attempt)
        return True

    async def _serve(self, variable: str, request: HttpRequest, response: Response) -> None:
        attempt = self._attempt(f"${variable}", request, response)
        await guarded(self._trial, self._answer(attempt), response)

    async def _answer(self, attempt: Attempt) -> None:
        if self._trial.interrupted.done():
            return attempt.send(None)
        return await self._world.answer(attempt)

    def _attempt(self, service: str, request: HttpRequest, response: Response) -> Attempt:
        def send(outcome: Outcome | None) -> None:
            if outcome is None:
                response.drop()
            elif outcome.exact is not None:
                response.write(outcome.exact)
            else:
                service_calls.send_result(response, outcome.result)

        arguments, key = without_key(service_calls.arguments_of(request), self._app.keys)
        headers = (request.headers.get(name.lower()) for name in (*self._app.keys, KEY_HEADER))
        key = key or next(filter(None, headers), None)
        name = service_calls.name_of(service, request)
        return Attempt(name, arguments, key, send, service, request)

    async def _function(self, posted: dict[str, Any], response: Response) -> None:
        sent = asyncio.Event()

        async def run_body() -> Outcome:
            nonlocal response, sent
            path, leg = f"/function/{next(self._numbers)}", self._trial.interrupted
            ended = self._running[path] = asyncio.Future()
            response.json({"run": path})
            response.drop()  # The caller reads to the end.
            both: list[asyncio.Future[Any]] = [ended, leg]
            await asyncio.wait(both, return_when=asyncio.FIRST_COMPLETED)
            if not ended.done():
                return Outcome(raises="its process ended while it ran")
            outcome, response, sent = ended.result()
            return outcome

        def send(outcome: Outcome | None) -> None:
            if outcome is None:
                return response.drop()
            return response.json({"result": outcome.result, "raises": outcome.raises})

        arguments, key = without_key(posted["arguments"], self._app.keys)
        name, watched = posted["name"], posted["watched"]
        try:
            await self._answer(Attempt(name, arguments, key, send, None, None, run_body, watched))
        finally:
            sent.set()


def without_key(arguments: Mapping[str, Any], names: Sequence[str]) -> tuple[Any, str | None]:
    """A key is no part of what a call does: under a new key, it is the same payment again."""
    keys: list[Any] = []

    def rest(value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        keys.extend(value[name] for name in names if value.get(name) not in (None, ""))
        return {name: rest(member) for name, member in value.items() if name not in names}

    return rest(dict(arguments)), str(keys[0]) if keys else None
