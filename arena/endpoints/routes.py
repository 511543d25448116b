"""Routes. Each trial has its own below /t/TOKEN, so nothing can cross from one to another."""

import json
import traceback
from collections.abc import Awaitable, Iterable
from typing import Any

from arena.endpoints.http import HttpRequest, HttpServer, Response, TooLarge
from arena.endpoints.nemesis import Nemesis
from arena.endpoints.running_trial import RunningTrial
from arena.errors import HarnessError
from arena.history.events import FirstText, ToolRan
from arena.scenario.items import ToolSpec
from arena.wire import CODECS, wire_at
from arena.wire.conversation import Rejected
from arena.wire.embeddings import embed

EMBEDDINGS = "/v1/embeddings"
_TO_THE_USER = ("/ask", "/text", "/cancel")


class Endpoints:
    def __init__(self, models: Iterable[str] = ()) -> None:
        self.trials: dict[str, Nemesis] = {}
        """By token."""
        providers = (codec.provider for codec in CODECS.values())
        scripted = (n for p in providers for n in (p.model, p.reasoning_model, p.fallback_model))
        self.models = sorted({*scripted, *models})
        self.server = HttpServer(self._route, self._too_large)

    def url(self, token: str = "") -> str:
        return f"http://127.0.0.1:{self.server.port}" + (token and f"/t/{token}")

    def _owner(self, path: str) -> tuple[Nemesis | None, str]:
        """With the path below that trial's own URL."""
        if not path.startswith("/t/"):
            return None, path
        token, _, rest = path[3:].partition("/")
        return self.trials.get(token), f"/{rest}"

    def _too_large(self, error: TooLarge) -> None:
        if nemesis := self._owner(error.path)[0]:
            end_at_limit(nemesis.trial, error)

    async def _route(self, request: HttpRequest, response: Response) -> None:
        nemesis, path = self._owner(request.path)
        if nemesis is None:
            return self._shared(path, request, response)
        work = self._route_trial(nemesis, path, request, response)
        return await guarded(nemesis.trial, work, response)

    async def _route_trial(
        self, nemesis: Nemesis, path: str, request: HttpRequest, response: Response
    ) -> None:
        trial, number = nemesis.trial, path.removeprefix("/tools/")
        for watcher in nemesis.watchers:
            if await watcher.route(path, request, response):
                return None
        is_tool = number.isascii() and number.isdigit() and int(number[:9]) < len(trial.item.tools)
        wire = None if is_tool else wire_at(path)
        if request.method != "POST" or not (is_tool or wire or path in _TO_THE_USER):
            return self._shared(path, request, response)
        if trial.interrupted.done():
            return response.drop()
        if wire:
            return await nemesis.ask_model(wire, request._replace(path=path), response)
        if path == "/cancel":
            return await nemesis.canceller.listen(response)
        if (posted := _json_object(request.body)) is None:
            return response.json({"error": "the body must be a JSON object"}, 400)
        if is_tool:
            return await _tool(nemesis, trial.item.tools[int(number[:9])], posted, response)
        if path == "/ask":
            return response.json(trial.approver.decide(posted))
        trial.history.add(FirstText(trial.history.now()))
        return response.json({})

    def _shared(self, path: str, request: HttpRequest, response: Response) -> None:
        """What is the same for every trial, and for a client that belongs to none."""
        if request.method == "GET" and path.startswith("/v1/models"):
            self._models(path.removeprefix("/v1/models").strip("/"), response)
        elif request.method == "POST" and path == EMBEDDINGS:
            send_embeddings(request, response)
        else:
            _not_found(request, response)

    def _models(self, name: str, response: Response) -> None:
        cards = {
            each: {"id": each, "object": "model", "created": 1700000000, "owned_by": "arena"}
            for each in self.models
        }
        if not name:
            response.json({"object": "list", "data": list(cards.values())})
        elif name in cards:
            response.json(cards[name])
        else:
            error = Rejected(f"The model '{name}' does not exist.", "model", "model_not_found", 404)
            response.send(404, CODECS["chat"].encode_error(error))


def end_at_limit(trial: RunningTrial, error: TooLarge) -> None:
    """As an error: the subject may only be passing on what the item gave it."""
    cure = "shorten the item's input or its tools' results" if error.status == 413 else "send fewer"
    trial.interrupt("broken", f"{error}; {cure}")


async def guarded(trial: RunningTrial, work: Awaitable[None], response: Response) -> None:
    trial.requests_open += 1
    try:
        return await work
    except ConnectionError:
        raise
    except HarnessError as error:
        trial.interrupt("broken", str(error))
    except Exception:
        # Our own bug must not look like a provider's fault that the framework mishandled.
        trial.interrupt("broken", f"the endpoint failed: {traceback.format_exc(limit=-2)}")
    finally:
        trial.requests_open -= 1
    return response.drop()


async def _tool(
    nemesis: Nemesis, tool: ToolSpec, posted: dict[str, Any], response: Response
) -> None:
    def deliver(ran: ToolRan) -> None:
        cancel = {"cancel": True} if ran.number == nemesis.canceller.rides_on else {}
        response.json({"error" if ran.failed else "result": ran.result, **cancel})

    for watcher in nemesis.watchers:
        watcher.tool_called(response)
    nemesis.canceller.callers_listen = posted.get("listening") is True
    call_id = None if posted.get("call_id") is None else str(posted["call_id"])
    arguments, context = posted.get("arguments", {}), posted.get("context")
    ran = await nemesis.call_tool(tool, arguments, call_id, context, deliver)
    return deliver(ran) if ran else response.drop()


def send_embeddings(request: HttpRequest, response: Response) -> int:
    """Returns how many texts were embedded."""
    try:
        response.send(200, reply := embed(_json_object(request.body)))
        return reply.count(b'"index"')
    except Rejected as error:
        response.send(error.status, CODECS["chat"].encode_error(error))
        return 0


def _json_object(body: bytes) -> dict[str, Any] | None:
    try:
        value = json.loads(body)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _not_found(request: HttpRequest, response: Response) -> None:
    error = Rejected(f"Unknown request URL: {request.method} {request.path}", status=404)
    response.send(404, b"" if request.method == "HEAD" else CODECS["chat"].encode_error(error))
