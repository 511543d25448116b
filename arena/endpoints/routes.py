"""Routes. Each trial has its own below /t/TOKEN, so nothing can cross from one to another."""

import json
import traceback
from functools import partial
from typing import Any

from arena.endpoints.http import HttpRequest, HttpServer, Response
from arena.endpoints.running_trial import RunningTrial
from arena.errors import HarnessError
from arena.features.mcp import server as mcp
from arena.features.memory.embeddings import embed
from arena.features.tracing import otlp
from arena.features.tracing.driver import collect
from arena.history.events import Embedded, FirstText, ModelRequest, ToolCall, ToolRan, ToolReturned
from arena.model.names import FALLBACK_MODELS, MOCK_MODELS, REASONING_MODELS
from arena.scenario.items import ToolSpec
from arena.wire import CODECS
from arena.wire.conversation import Rejected

_WIRES = {codec.path: wire for wire, codec in CODECS.items()}


class Endpoints:
    def __init__(self) -> None:
        self.stages: dict[str, RunningTrial] = {}
        self.models = sorted(
            {*MOCK_MODELS.values(), *REASONING_MODELS.values(), *FALLBACK_MODELS.values()}
        )
        self.server = HttpServer(self._route)

    def url(self, stage: RunningTrial | None = None) -> str:
        root = f"http://127.0.0.1:{self.server.port}"
        return root if stage is None else f"{root}/t/{stage.token}"

    async def _route(self, request: HttpRequest, response: Response) -> None:
        stage, path = None, request.path
        if path.startswith("/t/"):
            token, _, rest = path[3:].partition("/")
            stage, path = self.stages.get(token), f"/{rest}"
        if request.method == "GET" and path.startswith("/v1/models"):
            return self._models(path.removeprefix("/v1/models").strip("/"), response)
        if request.method == "POST" and path == "/v1/embeddings":
            return _embeddings(stage, request, response)
        if stage is None or (request.method != "POST" and path != "/mcp"):
            return _not_found(request, response)
        if stage.item.tracing and path == otlp.PATH:
            return collect(stage.history, request, response)
        if stage.interrupted.done():
            return response.drop()
        try:
            return await _route_trial(stage, path, request, response)
        except ConnectionError:
            raise
        except HarnessError as error:
            stage.interrupt("broken", str(error))
            return response.drop()
        except Exception:
            # Our own bug must not look like a provider's fault that the framework mishandled.
            stage.interrupt("broken", f"the endpoint failed: {traceback.format_exc(limit=-2)}")
            return response.drop()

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


async def _route_trial(
    stage: RunningTrial, path: str, request: HttpRequest, response: Response
) -> None:
    if path in _WIRES:
        return await _model(stage, _WIRES[path], request, response)
    if path == "/mcp" and stage.item.mcp:
        run = partial(_mcp_tool, stage)
        return await mcp.serve(stage.item.mcp, stage.item.tools, run, request, response)
    number = path.removeprefix("/tools/")
    is_tool = number.isascii() and number.isdigit() and int(number[:9]) < len(stage.item.tools)
    if not is_tool and path not in ("/ask", "/text"):
        return _not_found(request, response)
    posted = _json_object(request.body)
    if posted is None:
        return response.json({"error": "the body must be a JSON object"}, 400)
    if is_tool:
        return await _tool(stage, int(number[:9]), posted, response)
    if path == "/ask":
        return response.json(stage.approver.decide(posted))
    stage.history.add(FirstText(stage.history.now()))
    return response.json({})


async def _model(stage: RunningTrial, wire: str, request: HttpRequest, response: Response) -> None:
    stage.requests += 1
    body = request.body.decode(errors="surrogateescape")
    asked = ModelRequest(stage.history.now(), stage.requests, wire, body, len(request.body))
    stage.history.add(asked)
    stage.budget -= 1
    if stage.budget < 0:
        budget = stage.item.limits.model_calls
        stage.interrupt("runaway", f"it went past the budget of {budget} model calls")
        return response.drop()
    leg = stage.interrupted
    await stage.hold("request", f"request {asked.number}")
    if leg.done():
        return response.drop()
    return await stage.service.serve(stage, asked, request, response)


async def _tool(
    stage: RunningTrial, index: int, posted: dict[str, Any], response: Response
) -> None:
    tool, history, leg = stage.item.tools[index], stage.history, stage.interrupted
    stage.tool_calls += 1
    call_id = None if posted.get("call_id") is None else str(posted["call_id"])
    arguments, context = posted.get("arguments", {}), posted.get("context")
    call = ToolCall(history.now(), stage.tool_calls, tool.name, arguments, call_id, context)
    history.add(call)
    if stage.witness:
        stage.witness.tool_called(response.ports)
    with stage.flight():
        await stage.hold("call", tool.name)
        if await stage.kills_at("call", tool.name):
            return response.drop()
        await stage.sleep(tool.seconds)
        ran = await stage.toolbox.run(tool, call)

    def deliver() -> None:
        response.json({"error" if ran.failed else "result": ran.result})

    if not leg.done():
        await stage.hold("effect", tool.name)
        if await stage.kills_at("effect", tool.name):
            return response.drop()
        if await stage.kills_at("result", tool.name, deliver):
            return response.drop()
    if not leg.done():
        history.add(ToolReturned(history.now(), call.number))
    return deliver()


async def _mcp_tool(stage: RunningTrial, tool: ToolSpec, arguments: Any) -> ToolRan:
    stage.tool_calls += 1
    call, leg = (
        ToolCall(stage.history.now(), stage.tool_calls, tool.name, arguments),
        stage.interrupted,
    )
    stage.history.add(call)
    with stage.flight():
        await stage.sleep(tool.seconds)
        ran = await stage.toolbox.run(tool, call)
    if stage.item.mcp and stage.item.mcp.dies_in != tool.name and not leg.done():
        stage.history.add(ToolReturned(stage.history.now(), call.number))
    return ran


def _embeddings(stage: RunningTrial | None, request: HttpRequest, response: Response) -> None:
    try:
        reply = embed(_json_object(request.body))
        if stage and stage.item.conversations:
            stage.history.add(Embedded(stage.history.now(), reply.count(b'"index"')))
        response.send(200, reply)
    except Rejected as error:
        response.send(error.status, CODECS["chat"].encode_error(error))


def _json_object(body: bytes) -> dict[str, Any] | None:
    try:
        value = json.loads(body)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _not_found(request: HttpRequest, response: Response) -> None:
    error = Rejected(f"Unknown request URL: {request.method} {request.path}", status=404)
    response.send(404, b"" if request.method == "HEAD" else CODECS["chat"].encode_error(error))
