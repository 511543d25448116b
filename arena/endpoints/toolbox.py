"""One trial's tools. They validate nothing: that is the framework's job, and under test."""

import asyncio
import contextlib
import inspect
import json
import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from arena.endpoints.handler_results import NoJsonForm, result_text
from arena.errors import HarnessError
from arena.history.events import ToolCall, ToolRan
from arena.history.record import History
from arena.load.handlers import injected
from arena.load.tools import load_handler
from arena.scenario.items import ToolSpec
from arena.scenario.placeholders import draw, fill
from arena.schema import violations


class Toolbox:
    def __init__(
        self, folder: Path, history: History, on_disclosed: Callable[[str, list[str]], None]
    ) -> None:
        self.state: dict[str, Any] = {}
        self._folder, self._history, self._on_disclosed = folder, history, on_disclosed
        self._drawn: set[str] = set()
        self._by_key: dict[tuple[str, str], str] = {}
        # Handlers share `state`, and a key must be checked and recorded in one step.
        self._one_at_a_time = asyncio.Lock()

    async def run(self, tool: ToolSpec, call: ToolCall) -> ToolRan:
        """Raises HarnessError if the call is sound and the handler cannot take it."""
        key = (tool.name, call.call_id) if tool.idempotent and call.call_id else None
        async with self._one_at_a_time:
            if key in self._by_key:
                ran = ToolRan(self._history.now(), call.number, self._by_key[key], absorbed=True)
            else:
                result, failed = await self._body(tool, call.arguments)
                effect = tool.effect and not failed
                ran = ToolRan(self._history.now(), call.number, result, failed, effect)
                if key and not failed:
                    self._by_key[key] = result
            self._history.add(ran)
        return ran

    async def _body(self, tool: ToolSpec, arguments: Any) -> tuple[str, bool]:
        if not isinstance(arguments, dict):
            return "the arguments must be a JSON object", True
        disclosed: list[str] = []

        def random(name: str) -> str:
            value = draw(self._history.seed, name)
            if name not in self._drawn:
                self._drawn.add(name)
                disclosed.append(value)
            return value

        def argument(name: str) -> str:
            schema = tool.parameters.get("properties", {}).get(name)
            default = schema.get("default", "") if isinstance(schema, dict) else ""
            return _text(default if arguments.get(name) is None else arguments[name])

        if tool.handler is None:
            template = tool.returns if tool.raises is None else tool.raises
            outcome = fill(template, {"args": argument, "random": random}), tool.raises is not None
        else:
            outcome = await self._handle(tool, arguments, {"state": self.state, "random": random})
        self._on_disclosed(tool.name, [value for value in disclosed if value in outcome[0]])
        return outcome

    async def _handle(
        self, tool: ToolSpec, arguments: dict[str, Any], offered: dict[str, Any]
    ) -> tuple[str, bool]:
        function = load_handler(self._folder, tool.handler or "", tool.name)
        signature = inspect.signature(function)
        parameters = signature.parameters
        # A typed function hands on None for an optional argument that the model left out.
        given = {
            name: value
            for name, value in arguments.items()
            if value is not None
            or name not in parameters
            or parameters[name].default is inspect.Parameter.empty
        }
        own = {name: offered[value] for name, value in injected(function, tool).items()}
        try:
            signature.bind(**given | own)
        except TypeError as error:
            # Told to the model as the tool's error, our own fault would pass for a recovery.
            if not all(violations(tool.parameters, each) for each in (arguments, given)):
                raise HarnessError(
                    f"the handler {tool.handler} cannot take a call that the schema of "
                    f"{tool.name} allows ({error}); change the handler or the schema"
                ) from None
        done: Future[tuple[str, bool]] = Future()
        done.set_running_or_notify_cancel()

        def work() -> None:
            with contextlib.suppress(RuntimeError):  # The run may have ended meanwhile.
                try:
                    done.set_result(_invoke(function, given | own))
                except NoJsonForm as error:
                    done.set_exception(error)

        # A daemon thread, so that a handler that hangs costs one trial and not the run.
        threading.Thread(target=work, daemon=True).start()
        try:
            return await asyncio.wrap_future(done)
        except NoJsonForm as error:
            raise HarnessError(
                f"the handler {tool.handler} returned what has no JSON form ({error}); "
                "return text, plain data, a dataclass or a Pydantic model"
            ) from None


def _invoke(function: Callable[..., Any], arguments: dict[str, Any]) -> tuple[str, bool]:
    try:
        value = function(**arguments)
        value = asyncio.run(value) if inspect.iscoroutine(value) else value
    except (Exception, SystemExit) as error:
        return f"{type(error).__name__}: {error}", True
    return result_text(value), False


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
